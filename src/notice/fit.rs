//! Checks a draft against its budget. It fits, it is folded until it fits, or it is refused.

use super::blocks::{CHAPTERS, HINTS, IN_FLIGHT, PREVIOUS_PLANS, STATE};
use super::fold::{Binder, Cost, List, Volume};
use super::{Draft, Inheritance, Limits, LineCounts, Purpose, id};
use crate::budget::{Budget, Section};
use crate::error::{Error, Result};
use crate::text::{counted, grouped};

/// The percentage of the allowance that folding leaves to `## Where things stand`, if it wants it.
const STATE_SHARE: usize = 65;

const CRAMPED: &str =
    "the list of chapters leaves little room to say where things stand; --fold makes room";
const NO_ROOM: &str = "there was no room to say where things stand; a shorter note, fewer rules \
                       or a larger window would make some";

pub struct Notice {
    pub text: String,
    pub title: String,
    /// A checkpoint has none.
    pub id: Option<String>,
    /// The byte at which the handoff note begins.
    pub note_at: usize,
    /// Set if `## Where things stand` is left out, or folding would give it much more room.
    pub warning: Option<&'static str>,
    pub volumes: Vec<Volume>,
    pub budget: Budget,
}

pub fn fit(draft: &Draft<'_>, limits: &Limits, counts: &mut LineCounts) -> Result<Notice> {
    let [plans, chapters] = [draft.previous_plan_items(), draft.chapter_items()]
        .map(|items| List::counted(items, counts, limits.tokenizer));
    let unfolded = Builder { draft, limits, plans, chapters };
    let whole = unfolded.assemble(None);
    let rule_tokens: usize = whole.budget.rules.iter().map(|rule| rule.tokens).sum();
    if rule_tokens > limits.rule_tokens {
        let [used, cap, over] =
            [rule_tokens, limits.rule_tokens, rule_tokens - limits.rule_tokens].map(grouped);
        let message = format!(
            "refused: the rules take {used} tokens, {over} over their cap of {cap}, and a rule is never clipped"
        );
        let hint = format!(
            "revoke one with `git chapters rules revoke ID`, or set coreRulesBudgetTokens = {rule_tokens}"
        );
        return Err(Error::over_budget(message, whole.budget).with_hint(hint));
    }

    let allowed = Cost { tokens: limits.budget.allowance, bytes: usize::MAX };
    let capped = Cost { bytes: limits.cap.unwrap_or(usize::MAX), ..allowed };
    let share = |limit: usize| limit / 100 * STATE_SHARE;
    let most = limits.state_tokens.min(share(capped.tokens)).min(share(capped.bytes) / 4);
    let wanted = draft.state.as_ref().map_or(0, |state| state.wants(most));
    let roomy = capped.less(Cost { tokens: wanted, bytes: wanted * 4 });
    if whole.cost().fits(if limits.may_fold { roomy } else { allowed }) {
        let left = allowed.less(whole.cost()).tokens;
        let is_cramped = left < wanted / 2 && unfolded.chapters.cost().tokens > wanted / 2;
        let notice = unfolded.with_state(whole, capped);
        return Ok(Notice { warning: is_cramped.then_some(CRAMPED).or(notice.warning), ..notice });
    }
    let folded = unfolded.fold(&whole, roomy);
    let short = folded.assemble(None);
    match (limits.may_fold, short.cost().fits(allowed)) {
        (true, true) => Ok(folded.with_state(short, capped)),
        (true, false) => Err(refusal(short.budget, None)),
        (false, fits) => Err(refusal(whole.budget, fits.then_some(short.budget.used))),
    }
}

impl Notice {
    fn cost(&self) -> Cost {
        Cost { tokens: self.budget.used, bytes: self.text.len() }
    }
}

struct Builder<'a> {
    draft: &'a Draft<'a>,
    limits: &'a Limits,
    plans: List,
    chapters: List,
}

impl Builder<'_> {
    fn fold(&self, whole: &Notice, limit: Cost) -> Self {
        let binder = |subject| Binder { subject, draft: self.draft, limits: self.limits };
        // The blank line after each list may cost a token more once its last line has changed.
        let slack = Cost { tokens: 2, bytes: 0 };
        let room =
            limit.less(whole.cost().less(self.plans.cost()).less(self.chapters.cost())).less(slack);
        // Chapters matter more than old plans, which get a quarter unless the chapters leave more.
        let spare = room.less(self.chapters.cost());
        let share = Cost {
            tokens: spare.tokens.max(room.tokens / 4),
            bytes: spare.bytes.max(room.bytes / 4),
        };
        let plans = binder("Plans").fold(&self.plans, share);
        let chapters = binder("Chapters").fold(&self.chapters, room.less(plans.cost()));
        Self { plans, chapters, ..*self }
    }

    /// Gives `## Where things stand` what the other blocks leave of `limit`.
    fn with_state(&self, bare: Notice, limit: Cost) -> Notice {
        // What is over a hook's cap anyway is given as a file, which has no cap.
        let bytes = if bare.text.len() > limit.bytes { usize::MAX } else { limit.bytes };
        let room = Cost { bytes, ..limit }.less(bare.cost());
        let tokens = room.tokens.min(self.limits.state_tokens);
        let count = |text: &str| self.limits.tokenizer.count(text);
        let state = self.draft.state.as_ref().filter(|it| it.wants(self.limits.state_tokens) > 0);
        match state.map(|state| state.block(tokens, room.bytes, count)) {
            None => bare,
            Some(None) => Notice { warning: Some(NO_ROOM), ..bare },
            Some(block) => self.assemble(block),
        }
    }

    fn assemble(&self, state: Option<(String, usize)>) -> Notice {
        let Self { draft, limits, plans, chapters } = self;
        let (state, state_tokens) = state.unwrap_or_default();
        let (tokenizer, mut budget) = (limits.tokenizer, limits.budget.clone());
        // The lists' lines are counted already, so their blocks are counted with the last line alone.
        let ((last_plan, plan_tokens), (last_chapter, chapter_tokens)) =
            (plans.last_line(), chapters.last_line());
        for (name, text) in draft.blocks(last_plan, last_chapter, &state, budget.window) {
            let tokens = match name {
                STATE => state_tokens,
                PREVIOUS_PLANS => plan_tokens + tokenizer.count(&text),
                CHAPTERS => chapter_tokens + tokenizer.count(&text),
                _ => tokenizer.count(&text),
            };
            budget.sections.push(Section { name: name.to_owned(), tokens });
        }
        budget.used = budget.sections.iter().map(|section| section.tokens).sum();
        let rules = draft.core_rules.iter().chain(&draft.session_rules);
        budget.rules = rules
            .map(|rule| Section { name: rule.id.clone(), tokens: tokenizer.count(&rule.text) })
            .collect();

        let (mut text, mut note_at) = (String::new(), 0);
        for (name, block) in draft.blocks(&plans.text(), &chapters.text(), &state, budget.window) {
            if name == IN_FLIGHT {
                // After the heading, the line that introduces it, and the fence.
                note_at =
                    text.len() + block.split_inclusive('\n').take(3).map(str::len).sum::<usize>();
            }
            text.push_str(&block);
        }
        let id = match draft.purpose {
            Purpose::Checkpoint => None,
            Purpose::HandOff(Inheritance { fork, retires_plans, planning }) => {
                text.truncate(text.len() - id::placeholder().len());
                Some(id::of(&text, [fork, retires_plans, planning]))
            }
        };
        text.extend(id.as_deref().map(id::ending));
        let volumes = [&plans.volumes[..], &chapters.volumes].concat();
        Notice { text, title: draft.title.clone(), id, note_at, warning: None, volumes, budget }
    }
}

/// Names only the remedies that would be enough.
fn refusal(budget: Budget, if_folded: Option<usize>) -> Error {
    let over = budget.used - budget.allowance;
    let excess = counted(over, "token");
    let tokens_of = |names: &[&str]| -> usize {
        let named = budget.sections.iter().filter(|section| names.contains(&&*section.name));
        named.map(|section| section.tokens).sum()
    };
    // What an "In flight" block costs with a note of one word.
    const BARE_NOTE: usize = 20;
    let scaled = budget.used as f64 * budget.scale;
    let window = budget.system + (scaled / budget.ratio).ceil() as usize;
    let ratio = (scaled / (budget.window - budget.system) as f64 * 100.0).ceil() / 100.0;
    let remedies = [
        if_folded.map(|used| {
            format!("pass --fold, with which it would fit in {} tokens", grouped(used))
        }),
        (tokens_of(&[IN_FLIGHT]) >= over + BARE_NOTE)
            .then(|| format!("shorten the note by {excess}")),
        (tokens_of(&["active plan", PREVIOUS_PLANS]) >= over)
            .then(|| "pass --no-plan if the plan is finished".to_owned()),
        (tokens_of(&[HINTS]) >= over).then(|| "set retrievalHints = false".to_owned()),
        (ratio <= 1.0).then(|| format!("set continuationBudgetRatio = {ratio}")),
        Some(format!("hand off to a window of at least {} tokens", grouped(window))),
    ];
    let message = format!("refused: the notice is {excess} over budget, at {budget}");
    let hint = Vec::from_iter(remedies.into_iter().flatten()).join("; or ");
    Error::over_budget(message, budget).with_hint(hint)
}
