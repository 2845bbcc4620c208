//! The protocol between a front and the repairs. It reads and writes nothing.

use std::collections::{BTreeMap, BTreeSet};

use probe_sdk::{Finding, Hasher, Patch, PatchKind, Repair};
use regex_lite::Regex;
use serde::{Deserialize, Serialize};

/// A finding and its ways out, the best first.
#[derive(Debug, Clone, Serialize)]
pub struct Item {
    #[serde(flatten)]
    pub finding: Finding,
    pub options: Vec<Offer>,
}

#[derive(Debug, Clone, Serialize)]
pub struct Offer {
    /// Unique to this finding and to the content of the files, so a choice cannot outlive what it was made for.
    pub id: String,
    #[serde(skip)]
    kind: String,
    pub label: String,
    /// Whether `--yes` takes it.
    pub safe: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub question: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub answer_pattern: Option<String>,
    /// A unified diff.
    pub preview: String,
    pub patches: Vec<Patch>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Choice {
    /// A fingerprint.
    pub finding: String,
    /// An option's id, or [`Choice::SKIP`].
    pub option: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub answer: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
pub struct Approved {
    /// The fingerprint of the finding that it is for.
    pub finding: String,
    #[serde(flatten)]
    pub patch: Patch,
}

/// What happened in a session, for its record.
#[derive(Debug, Clone, Serialize)]
#[serde(tag = "event", rename_all = "snake_case")]
pub enum Event {
    Shown(Box<Item>),
    Chosen(Choice),
    Retracted { finding: String },
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Refusal {
    NotPresented,
    NotAnOption,
    AlreadyChosen,
    /// With the question.
    NeedsAnswer(String),
    WrongAnswer,
    /// With the question.
    UnfitAnswer(String),
}

pub struct Session {
    items: Vec<Item>,
    positions: BTreeMap<String, usize>,
    presented: BTreeSet<usize>,
    choices: BTreeMap<usize, Choice>,
    events: Vec<Event>,
}

impl Choice {
    pub const SKIP: &str = "skip";
}

impl Offer {
    fn accepts(&self, answer: &str) -> bool {
        let matches = |pattern| Regex::new(&format!("^(?:{pattern})$")).is_ok_and(|pattern| pattern.is_match(answer));
        self.answer_pattern.as_ref().is_none_or(matches)
    }
}

impl Item {
    /// Each repair comes with its preview.
    pub fn new(finding: Finding, repairs: impl IntoIterator<Item = (Repair, String)>) -> Self {
        let offer = |(number, (repair, preview)): (usize, (Repair, String))| {
            let patches = serde_json::to_vec(&repair.patches).expect("patches serialise");
            let digest = Hasher::new().add(&finding.fingerprint).add(number.to_string()).add(patches).finish();
            let id = format!("{}:{:.10}", repair.kind.split(' ').next().unwrap_or_default(), digest.to_string());
            let safe = repair.is_safe
                && repair.question.is_none()
                && !repair.patches.iter().any(|patch| matches!(patch.kind, PatchKind::Accept | PatchKind::Delete));
            Offer {
                id,
                kind: repair.kind,
                label: repair.label,
                safe,
                question: repair.question,
                answer_pattern: repair.answer_pattern,
                preview,
                patches: repair.patches,
            }
        };
        Self { options: repairs.into_iter().enumerate().map(offer).collect(), finding }
    }
}

impl Session {
    pub fn new(items: Vec<Item>) -> Self {
        let positions = items.iter().map(|item| item.finding.fingerprint.clone()).zip(0..).collect();
        Self { items, positions, presented: BTreeSet::new(), choices: BTreeMap::new(), events: Vec::new() }
    }

    pub fn len(&self) -> usize {
        self.items.len()
    }

    pub fn is_empty(&self) -> bool {
        self.items.is_empty()
    }

    /// Shows a finding. Only then can it take a choice.
    pub fn present(&mut self, position: usize) -> &Item {
        if self.presented.insert(position) {
            self.events.push(Event::Shown(Box::new(self.items[position].clone())));
        }
        &self.items[position]
    }

    pub fn present_all(&mut self) -> &[Item] {
        (0..self.len()).for_each(|position| _ = self.present(position));
        &self.items
    }

    pub fn choose(&mut self, choice: Choice) -> Result<(), Refusal> {
        let position = *self
            .positions
            .get(&choice.finding)
            .filter(|position| self.presented.contains(position))
            .ok_or(Refusal::NotPresented)?;
        let offer = self.offer(position, &choice);
        if self.choices.contains_key(&position) {
            return Err(Refusal::AlreadyChosen);
        } else if offer.is_none() && choice.option != Choice::SKIP {
            return Err(Refusal::NotAnOption);
        }
        match (
            offer.and_then(|offer| offer.question.as_ref()),
            choice.answer.as_deref().filter(|answer| !answer.trim().is_empty()),
        ) {
            (Some(question), None) => return Err(Refusal::NeedsAnswer(question.clone())),
            (question, Some(answer)) if question.is_none() || answer.contains(char::is_control) => {
                return Err(Refusal::WrongAnswer);
            }
            (Some(question), Some(answer)) if offer.is_some_and(|offer| !offer.accepts(answer.trim())) => {
                return Err(Refusal::UnfitAnswer(question.clone()));
            }
            _ => {}
        }
        self.events.push(Event::Chosen(choice.clone()));
        self.choices.insert(position, choice);
        Ok(())
    }

    /// Makes the choice of the finding at `position` for every open finding of its rule that has one
    /// option of that kind. Returns their positions.
    pub fn choose_alike(&mut self, position: usize) -> Vec<usize> {
        let Some(model) = self.choices.get(&position).cloned() else { return Vec::new() };
        let rule = self.items[position].finding.rule.clone();
        let offer = self.offer(position, &model).map(|offer| (offer.kind.clone(), offer.safe));
        let choice_for = |item: &Item| {
            let alike = item
                .options
                .iter()
                .filter(|other| offer.as_ref().is_some_and(|(kind, safe)| other.kind == *kind && other.safe >= *safe));
            let option = match (&offer, &alike.collect::<Vec<_>>()[..]) {
                (None, _) => Choice::SKIP.to_owned(),
                (_, [only]) => only.id.clone(),
                _ => return None,
            };
            (item.finding.rule == rule).then(|| Choice {
                finding: item.finding.fingerprint.clone(),
                option,
                answer: model.answer.clone(),
            })
        };
        self.choose_where(choice_for)
    }

    /// Takes each finding's safe option, where it has exactly one.
    pub fn choose_safe(&mut self) -> Vec<usize> {
        self.present_all();
        self.choose_where(|item| match item.options.iter().filter(|offer| offer.safe).collect::<Vec<_>>()[..] {
            [only] => Some(Choice { finding: item.finding.fingerprint.clone(), option: only.id.clone(), answer: None }),
            _ => None,
        })
    }

    /// Opens a finding again.
    pub fn retract(&mut self, position: usize) {
        self.events.extend(self.choices.remove(&position).map(|choice| Event::Retracted { finding: choice.finding }));
    }

    pub fn is_open(&self, position: usize) -> bool {
        !self.choices.contains_key(&position)
    }

    /// Each finding that was not skipped, with its option and the answer.
    pub fn chosen(&self) -> impl Iterator<Item = (&Finding, &Offer, Option<&str>)> {
        self.choices.iter().filter_map(|(&position, choice)| {
            Some((&self.items[position].finding, self.offer(position, choice)?, choice.answer.as_deref()))
        })
    }

    /// The patches of the chosen options, with the answers filled in.
    pub fn approved(&self) -> Vec<Approved> {
        let approved = self.chosen().flat_map(|(finding, offer, answer)| {
            offer.patches.iter().cloned().map(move |mut patch| {
                if let Some(answer) = answer.map(str::trim) {
                    // An entry of the baseline is JSON, and its reason the last place that could hold the mark.
                    patch.replacement = match (
                        patch.kind,
                        patch.replacement.rsplit_once(&format!("\"reason\":\"{}\"", Repair::ANSWER)),
                    ) {
                        (PatchKind::Accept, Some((before, after))) => {
                            format!("{before}\"reason\":{}{after}", serde_json::Value::from(answer))
                        }
                        _ => patch.replacement.replace(Repair::ANSWER, answer),
                    };
                }
                Approved { finding: finding.fingerprint.clone(), patch }
            })
        });
        approved.collect()
    }

    /// What has happened since the last call.
    pub fn take_events(&mut self) -> Vec<Event> {
        std::mem::take(&mut self.events)
    }

    fn offer(&self, position: usize, choice: &Choice) -> Option<&Offer> {
        self.items[position].options.iter().find(|offer| offer.id == choice.option)
    }

    fn choose_where(&mut self, choice_for: impl Fn(&Item) -> Option<Choice>) -> Vec<usize> {
        let open = (0..self.len()).filter(|&position| self.is_open(position));
        let choices: Vec<(usize, Choice)> =
            open.filter_map(|position| Some((position, choice_for(&self.items[position])?))).collect();
        let take = |(position, choice): (usize, Choice)| {
            self.present(position);
            self.choose(choice).ok().map(|()| position)
        };
        choices.into_iter().filter_map(take).collect()
    }
}

impl std::fmt::Display for Refusal {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let again = "list the options again with `probe fix --format json`";
        match self {
            Self::NotPresented => write!(formatter, "there is no such finding; {again}"),
            Self::NotAnOption => write!(
                formatter,
                "that option was not presented for this finding, or a file has changed since; {again}"
            ),
            Self::AlreadyChosen => write!(formatter, "the finding already has a choice; give one for each"),
            Self::NeedsAnswer(question) => write!(formatter, "the option needs an `answer` to this: {question}"),
            Self::UnfitAnswer(question) => write!(formatter, "the answer does not fit the question: {question}"),
            Self::WrongAnswer => {
                write!(formatter, "an `answer` is one line of text, and only for an option that has a question")
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use probe_sdk::{Rule, Severity};

    use super::*;

    /// Three findings with equal options: two of one kind, one that asks, and for the last a safe one.
    fn session() -> Session {
        let item = |name: &str| {
            let mut finding = Finding::new(&Rule::new("rule", Severity::Error, ""), "a.ts", "");
            finding.fingerprint = name.to_owned();
            let mut patch = probe_sdk::host::acceptance("a.ts", None, "", format!("<{}>", Repair::ANSWER));
            patch.kind = PatchKind::Replace;
            let repair = |kind: &str| Repair::new(&finding, kind, "", vec![patch.clone()]);
            let repairs =
                [repair("twin"), repair("twin"), repair("asks").asking("What?"), repair("sure").safe(name == "c")];
            Item::new(finding.clone(), repairs.map(|repair| (repair, String::new())))
        };
        Session::new(["a", "b", "c"].map(item).into())
    }

    fn choice(finding: &str, option: &str, answer: Option<&str>) -> Choice {
        Choice { finding: finding.to_owned(), option: option.to_owned(), answer: answer.map(str::to_owned) }
    }

    #[test]
    fn a_choice_is_one_presented_option_of_its_own_finding() {
        let mut session = session();
        let ids = |item: &Item| item.options.iter().map(|offer| offer.id.clone()).collect::<Vec<_>>();
        let a = ids(&session.items[0]);
        let b = ids(&session.items[1]);
        assert_eq!(session.choose(choice("a", &a[0], None)), Err(Refusal::NotPresented));
        session.present_all();
        assert_ne!(a[0], a[1]);
        assert_eq!(session.choose(choice("a", &b[0], None)), Err(Refusal::NotAnOption));
        assert_eq!(session.choose(choice("a", &a[2], Some(" "))), Err(Refusal::NeedsAnswer("What?".to_owned())));
        assert_eq!(session.choose(choice("a", &a[0], Some("unasked"))), Err(Refusal::WrongAnswer));
        assert_eq!(session.choose(choice("a", &a[2], Some("this"))), Ok(()));
        assert_eq!(session.choose(choice("a", Choice::SKIP, None)), Err(Refusal::AlreadyChosen));
        assert_eq!(session.choose(choice("b", Choice::SKIP, None)), Ok(()));
        let approved: Vec<_> =
            session.approved().into_iter().map(|approved| (approved.finding, approved.patch.replacement)).collect();
        assert_eq!(approved, [("a".to_owned(), "<this>".to_owned())]);
        session.retract(0);
        assert_eq!(session.approved(), []);
    }

    #[test]
    fn choices_in_bulk_take_only_what_is_unambiguous() {
        for (option, answer, followers) in [(0, None, vec![]), (2, Some("this"), vec![1, 2])] {
            let mut session = session();
            let id = session.present(0).options[option].id.clone();
            session.choose(choice("a", &id, answer)).unwrap();
            assert_eq!(session.choose_alike(0), followers);
        }
        assert_eq!(session().choose_safe(), [2]);
    }
}
