//! Storybook.

use super::Framework;

pub(super) const TABLES: &[Framework] = &[Framework {
    story_tags: &[".stories.", ".story."],
    support_folders: &[".storybook", "__stories__", "stories"],
    plugin_word: Some("storybook"),
    ..Framework::new("Storybook", &["storybook"])
}];
