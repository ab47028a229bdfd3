//! Arguments, help and refusals.

use tallyfd_tests::tallyfd;

#[test]
fn help_is_no_error() {
    tallyfd(&["--help"]).success();
}
