//! What tallyfd writes besides answers: [checkpoint logs](log) and [pictures](draw).
//!
//! Nothing here prints. A picture is a string, and a warning is handed to the caller.

pub mod draw;
pub mod log;
mod ticker;

pub use ticker::every;
