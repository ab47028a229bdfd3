//! Models as CLP(FD) text.

impl crate::Model {
    pub(crate) fn var_text(&self, var: crate::Var) -> String {
        self.name(var).map_or_else(|| format!("_{}", var.id()), str::to_owned)
    }

    pub(crate) fn goal_text(&self, index: usize) -> String {
        format!("{:?}", self.constraints[index].constraint)
    }

    pub(crate) fn excerpt(&self, indices: &[usize]) -> String {
        indices.iter().map(|&index| self.goal_text(index) + "\n").collect()
    }
}
