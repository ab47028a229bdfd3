//! Readers of whole models: CLP(FD) text and FlatZinc.
