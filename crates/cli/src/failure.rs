//! The ways in which a command fails, and their exit statuses.

use crate::messages::note;
use cp_formats::LoadError;

pub(crate) type Result<T, E = Failure> = std::result::Result<T, E>;

/// Why there is no answer.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Failure {
    /// Bad usage or input: status 2.
    Input(String),
    /// A time limit or a signal: status 3.
    Stopped,
    /// Nobody reads standard output any more: status 0, and no message.
    ClosedPipe,
    /// Anything else, such as a full disk: status 1.
    Other(String),
}

impl Failure {
    pub(crate) fn status(&self) -> u8 {
        match self {
            Self::ClosedPipe => 0,
            Self::Other(_) => 1,
            Self::Input(_) => 2,
            Self::Stopped => 3,
        }
    }
}

impl From<cp_core::Error> for Failure {
    fn from(error: cp_core::Error) -> Self {
        match error {
            cp_core::Error::Stopped => Self::Stopped,
            cp_core::Error::Storage(cause) => Self::Other(cause),
            refusal => Self::Input(refusal.to_string()),
        }
    }
}

impl From<cp_output::log::Error> for Failure {
    fn from(error: cp_output::log::Error) -> Self {
        match error {
            cp_output::log::Error::Solver(error) => error.into(),
            cp_output::log::Error::Refused(cause) => Self::Input(cause),
            other => Self::Other(other.to_string()),
        }
    }
}

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Self {
        match error {
            LoadError::Input(message) => Self::Input(message),
            LoadError::Stopped => Self::Stopped,
            LoadError::Other(message) => Self::Other(message),
        }
    }
}

impl From<cp_output::draw::TooLarge> for Failure {
    fn from(error: cp_output::draw::TooLarge) -> Self {
        Self::Input(format!("{error}: use --format list"))
    }
}

/// Prints the failure's message, if it has one, and gives the status.
pub(crate) fn report(result: Result<()>) -> u8 {
    let Err(failure) = result else { return 0 };
    if let Failure::Input(message) | Failure::Other(message) = &failure {
        note(format_args!("error: {}", message.trim_end()));
    }
    failure.status()
}
