//! The limit on how much larger than its text a model may grow, which keeps memory linear.

const FREE_MEMBERS: usize = 50_000_000;
const MEMBERS_PER_BYTE: usize = 4;

/// How many more array members the model may hold that the text does not spell out. It copies
/// an array wherever its name is used, and some globals relate every pair of their items.
pub(super) struct Budget(usize);

impl Budget {
    pub(super) fn for_text(text: &str) -> Self {
        Self(text.len().saturating_mul(MEMBERS_PER_BYTE).saturating_add(FREE_MEMBERS))
    }

    pub(super) fn spend(&mut self, members: usize) -> Result<(), String> {
        self.0 = self.0.checked_sub(members).ok_or_else(|| {
            format!(
                "written out, the arrays used so far pass the limit of {FREE_MEMBERS} members \
                 plus {MEMBERS_PER_BYTE} for each byte of the file"
            )
        })?;
        Ok(())
    }
}
