//! Runs a [`Program`] with the processor's vectors. It knows nothing of constraints.
#![allow(unsafe_code)]

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod isa;
mod machine;
mod portable;
mod program;
mod step;
#[cfg(test)]
mod tests;

pub(super) use isa::SHUFFLE_ENTRIES;
pub(crate) use machine::Batch;
pub(super) use machine::Machine;
pub(super) use program::{Binary, Input, Instruction, Level, Op, Place, Program, Table};

use crate::Simd;
use step::{Outcome, Step};

/// An instruction set that this processor has.
#[derive(Clone, Copy)]
enum Backend {
    Portable,
    #[cfg(target_arch = "x86_64")]
    Avx2(avx2::Avx2),
    #[cfg(target_arch = "x86_64")]
    Avx512(avx512::Avx512),
}

impl Backend {
    fn detect(simd: Simd) -> Option<Self> {
        match simd {
            Simd::Portable => Some(Self::Portable),
            #[cfg(target_arch = "x86_64")]
            Simd::Avx2 => avx2::Avx2::detect().map(Self::Avx2),
            #[cfg(target_arch = "x86_64")]
            Simd::Avx512 => avx512::Avx512::detect().map(Self::Avx512),
            #[cfg(not(target_arch = "x86_64"))]
            _ => None,
        }
    }

    fn run(self, step: &Step) -> Outcome {
        match self {
            Self::Portable => portable::Portable.run(step),
            #[cfg(target_arch = "x86_64")]
            Self::Avx2(isa) => isa.run(step),
            #[cfg(target_arch = "x86_64")]
            Self::Avx512(isa) => isa.run(step),
        }
    }
}

impl Simd {
    /// The widest instructions that this processor has.
    pub fn best() -> Self {
        let mut widest_first = [Self::Avx512, Self::Avx2].into_iter();
        widest_first.find(|simd| simd.is_available()).unwrap_or(Self::Portable)
    }

    /// Whether this processor has the instructions. [`Simd::Avx512`] needs the byte extensions
    /// VBMI, VBMI2 and BITALG, which came with Ice Lake and Zen 4.
    pub fn is_available(self) -> bool {
        Backend::detect(self).is_some()
    }
}
