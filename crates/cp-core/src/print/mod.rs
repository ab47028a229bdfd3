//! Models as CLP(FD) text.
