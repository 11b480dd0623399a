//! Stores a chapter's plans whole, and records the verdicts that it sees.

use super::artifacts::ArtifactWriter;
use crate::chapter::{self, label, names};
use crate::conversation::{SessionKey, Step};
use crate::error::Result;
use crate::store::record::{Depth, PlanEvent};
use crate::tokens;
use crate::vault;

impl ArtifactWriter<'_, '_> {
    /// `depth` counts this chapter already, and gains its plans.
    pub fn store_plans(
        &mut self,
        steps: &[Step],
        session: &SessionKey,
        depth: &mut Depth,
    ) -> Result<Vec<PlanEvent>> {
        let mut events = Vec::new();
        for (at, step) in steps.iter().enumerate() {
            let requests_after =
                || steps[at + 1..].iter().filter(|step| step.entry.is_request()).count();
            let judged = |verdict| PlanEvent::Judged { verdict, requests_after: requests_after() };
            events.extend(step.earlier_verdict.map(judged));
            if let Some(plan) = &step.plan {
                depth.plans += 1;
                events.push(self.store_plan(plan.clone(), session, *depth)?);
            }
            events.extend(step.verdict.map(judged));
        }
        Ok(events)
    }

    fn store_plan(
        &mut self,
        mut plan: String,
        session: &SessionKey,
        depth: Depth,
    ) -> Result<PlanEvent> {
        let secrets = self.cx.redact(&mut plan);
        let text = self.store(&plan)?;
        vault::save_for_file(self.cx, &text.path, secrets)?;
        let title = label::plan_title(&plan);
        let content = chapter::render_plan(&title, session, depth.chapters, &plan);
        let document = self
            .tip
            .add_with_copy(names::plan(self.root, depth.plans, &title, &content), &content)?;
        Ok(PlanEvent::Proposed { title, tokens: tokens::estimate(&plan), text, document })
    }
}
