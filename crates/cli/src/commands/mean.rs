//! `tallyfd mean`

use super::figures::{Figures, json};
use super::terms;
use crate::failure::Result;
use crate::loading::Purpose;
use crate::progress::Progress;
use crate::session::Session;
use crate::{args, expressions};
use cp_models::Task;
use std::slice;

pub(super) fn mean(options: &args::Mean, session: &Session) -> Result<()> {
    let args::Mean { of, sequence, solving, common } = options;
    let purpose =
        Purpose { expressions: slice::from_ref(of), ..Purpose::solving(Task::Other, solving) };
    let stopped = |size| if common.json { json(size, "mean", None).line() } else { String::new() };
    terms::each(common, sequence.as_ref(), purpose, session, stopped, |term| {
        let exprs = expressions::read(term.source, "--of", purpose.expressions)?;
        let progress = Progress::new();
        let all = progress.follow(&solving.alternatives(common, term.source, session, |own| own)?);
        common.measured(&all, term.started, || {
            let mean = progress.during(|| all.mean(|place| exprs[place][0].clone()))?;
            let mean = Figures::new(solving, term.source).text(&mean);
            if common.json {
                return term.print(&json(term.size, "mean", Some(mean)).line());
            }
            term.print(&format!("{}{mean}\n", term.prefix()))
        })
    })
}
