//! What a brief consists of, and how it is cut to a budget.

use serde::Serialize;

use crate::{Answer, Error, Listing};

pub const DEFAULT_BUDGET: usize = 4000;
pub const BYTES_PER_TOKEN: usize = 4;

const VALUES_SHOWN: usize = 5;
const LONGEST_VALUE: usize = 200;
/// One blind spot is listed for so many tokens.
const TOKENS_PER_BLIND_SPOT: usize = 800;

#[derive(Debug, Clone, Serialize)]
pub struct Brief {
    pub topic: Topic,
    /// The repository's name, the paths, or the commit that is compared with.
    pub subjects: Vec<String>,
    /// The most useful first.
    pub sections: Vec<Section>,
    /// What the budget has no room for. A very small one has no room for this either.
    pub left_out: Vec<LeftOut>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Topic {
    Repository,
    Paths,
    Changes,
}

#[derive(Debug, Clone, Serialize)]
pub struct Section {
    pub id: &'static str,
    #[serde(skip)]
    pub title: &'static str,
    /// The file that it is about, if it is one of several alike.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    pub items: Vec<Item>,
    /// How many items it gets before any section gets more, and how many in each round after that.
    #[serde(skip)]
    shares: (usize, usize),
    /// The most items that it gets of the default budget, even if there is room. It grows with the budget.
    #[serde(skip)]
    most: usize,
    /// A command that prints the rest.
    #[serde(skip)]
    command: Option<String>,
}

/// One line of a section. All but `note` and the labels is text from the repository.
#[derive(Debug, Default, Clone, Serialize)]
pub struct Item {
    /// A path, a name, a signature or a command.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub subject: String,
    #[serde(skip_serializing_if = "String::is_empty")]
    pub note: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub details: Vec<Detail>,
    /// What is listed under it.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub items: Vec<Item>,
    /// How far it is indented.
    #[serde(skip)]
    pub depth: usize,
    /// Where it is shown, if that is not by its importance.
    #[serde(skip)]
    pub(super) place: usize,
}

#[derive(Debug, Clone, Serialize)]
pub struct Detail {
    pub label: &'static str,
    pub values: Vec<String>,
    /// How many further values there are.
    #[serde(skip_serializing_if = "is_zero")]
    pub more: usize,
}

#[derive(Debug, Clone, Serialize)]
pub struct LeftOut {
    pub section: &'static str,
    pub items: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
}

fn is_zero(number: &usize) -> bool {
    *number == 0
}

impl Brief {
    /// Empty sections are dropped.
    pub(super) fn new(topic: Topic, mut subjects: Vec<String>, sections: impl IntoIterator<Item = Section>) -> Self {
        let sections = sections.into_iter().filter(|section| !section.items.is_empty()).collect();
        if subjects.len() > VALUES_SHOWN {
            subjects.splice(VALUES_SHOWN.., ["…".to_owned()]);
        }
        Self { topic, subjects, sections, left_out: Vec::new() }
    }

    /// The section of each item, in the order in which a growing budget takes them in.
    fn order(&self, budget: usize) -> Vec<usize> {
        let mut rounds = Vec::new();
        for (index, Section { items, shares: (first, later), most, .. }) in self.sections.iter().enumerate() {
            let round = |item: usize| match item.checked_sub(*first) {
                // Every section has its first line before any has its second.
                None => (0, item.min(1)),
                Some(beyond) => (beyond.checked_div(*later).map_or(usize::MAX, |round| round + 1), 0),
            };
            let most = most.saturating_mul(budget.div_ceil(DEFAULT_BUDGET));
            rounds.extend((0..items.len().min(most)).map(|item| (round(item), index)));
        }
        rounds.sort_unstable();
        rounds.into_iter().map(|(_, section)| section).collect()
    }

    /// A copy with one item for each entry of `taken`, which is a start of the [`order`](Self::order).
    fn with_only(&self, taken: &[usize]) -> Self {
        let mut counts = vec![0; self.sections.len()];
        for &section in taken {
            counts[section] += 1;
        }
        let mut cut = Self::new(self.topic, self.subjects.clone(), []);
        for (section, count) in self.sections.iter().zip(counts) {
            let mut items = section.items[..count].to_vec();
            items.sort_by_key(|item| item.place);
            if count > 0 {
                let Section { id, title, shares, most, .. } = *section;
                cut.sections.push(Section {
                    id,
                    title,
                    shares,
                    most,
                    path: section.path.clone(),
                    items,
                    command: None,
                });
            }
            if count < section.items.len() {
                let items = section.items.len() - count;
                cut.left_out.push(LeftOut { section: section.id, items, command: section.command.clone() });
            }
        }
        cut
    }
}

impl Listing for Brief {
    fn count(&self) -> usize {
        self.sections.iter().map(|section| section.items.len()).sum()
    }

    fn cut(&mut self, limit: usize) -> bool {
        let order = self.order(usize::MAX);
        *self = self.with_only(&order[..limit.min(order.len())]);
        limit < order.len()
    }
}

impl Section {
    /// `items` come with the most useful first.
    pub(super) fn new(id: &'static str, title: &'static str, items: impl IntoIterator<Item = Item>) -> Self {
        Self {
            id,
            title,
            path: None,
            items: items.into_iter().collect(),
            shares: (3, 1),
            most: usize::MAX,
            command: None,
        }
    }

    /// With none for `later`, the rest come after all else.
    pub(super) fn shares(self, first: usize, later: usize) -> Self {
        Self { shares: (first, later), ..self }
    }

    /// Adds a line that counts the items. It is shown first, but the smallest budget goes to the first item.
    pub(super) fn with_tally(mut self, tally: String) -> Self {
        for item in &mut self.items {
            item.place = 1;
        }
        self.items.insert(self.items.len().min(1), Item::default().note(tally));
        self
    }

    /// For a long list of which only the start tells anything.
    pub(super) fn at_most(self, most: usize) -> Self {
        Self { most, ..self }
    }

    pub(super) fn rest_by(self, command: impl Into<String>) -> Self {
        Self { command: Some(command.into()), ..self }
    }
}

impl Item {
    pub(super) fn new(subject: impl AsRef<str>) -> Self {
        Self { subject: subject.as_ref().to_owned(), ..Self::default() }
    }

    pub(super) fn note(self, note: impl Into<String>) -> Self {
        Self { note: note.into(), ..self }
    }

    /// Adds the first few of `values`, if there are any.
    pub(super) fn detail(self, label: &'static str, values: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let values: Vec<_> = values.into_iter().collect();
        let total = values.len();
        self.detail_of(label, values, total)
    }

    /// The same, where `values` are only the first of `total`.
    pub(super) fn detail_of(
        mut self,
        label: &'static str,
        values: impl IntoIterator<Item = impl AsRef<str>>,
        total: usize,
    ) -> Self {
        let shown = values.into_iter().take(VALUES_SHOWN);
        let values: Vec<String> = shown.map(|value| probe_sdk::text::clip(value.as_ref(), LONGEST_VALUE)).collect();
        if !values.is_empty() {
            self.details.push(Detail { label, more: total - values.len(), values });
        }
        self
    }
}

/// How much a brief says about what it leaves out, the most first.
#[derive(Clone, Copy, PartialEq)]
enum Account {
    WithCommands,
    BySection,
    OnlyTheTotal,
}

/// As much of the brief as `render` can write within `budget` tokens, as written by it.
pub fn fit(whole: &Answer<Brief>, budget: usize, render: impl Fn(&Answer<Brief>) -> String) -> Result<String, Error> {
    let order = whole.body.order(budget);
    let bytes = budget.saturating_mul(BYTES_PER_TOKEN);
    let with = |items: usize, account: Account| {
        let mut body = whole.body.with_only(&order[..items]);
        body.left_out.retain(|_| account != Account::OnlyTheTotal);
        for left_out in body.left_out.iter_mut().filter(|_| account == Account::BySection) {
            left_out.command = None;
        }
        let spots = if account == Account::OnlyTheTotal { 0 } else { budget.div_ceil(TOKENS_PER_BLIND_SPOT) };
        let unseen = whole.unseen.iter().take(spots).cloned().collect();
        let Answer { total, confidence, unseen_total, .. } = *whole;
        render(&Answer { body, total, truncated: items < total, confidence, unseen, unseen_total })
    };
    let leaves_room = |account: &Account| with(0, *account).len() <= bytes / 2;
    let account =
        [Account::WithCommands, Account::BySection].into_iter().find(leaves_room).unwrap_or(Account::OnlyTheTotal);

    // No item takes less than a token.
    let counts: Vec<usize> = (0..=order.len().min(budget)).collect();
    match counts.partition_point(|&items| with(items, account).len() <= bytes) {
        0 => Err(Error::BudgetTooSmall { budget, least: with(0, account).len().div_ceil(BYTES_PER_TOKEN) }),
        fitting => Ok(with(fitting - 1, account)),
    }
}
