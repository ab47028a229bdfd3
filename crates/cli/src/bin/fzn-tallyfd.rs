//! The `fzn-tallyfd` command.

fn main() {
    tallyfd::flatzinc_main()
}
