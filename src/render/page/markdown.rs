//! A page as Markdown, to paste into docs.

use super::{Block, OPEN_LAB, Page};
use crate::render::format::{inert, inert_lines};

pub(super) fn page(page: &Page) -> String {
    let lab = page.lab.iter().map(|lab| format!("[{OPEN_LAB}]({lab})"));
    let blocks: Vec<String> = lab.chain(page.blocks.iter().map(block)).collect();
    format!("# {}\n\n{}\n", escape(&page.title), blocks.join("\n\n"))
}

fn block(block: &Block) -> String {
    let list = |items: Vec<String>| items.join("\n");
    match block {
        Block::Heading(text) => format!("## {}", escape(text)),
        Block::Lead(text) | Block::Paragraph(text) => escape(text),
        Block::Terms(terms) => list(
            terms
                .iter()
                .map(|(name, text)| format!("- **{}**: {}", escape(name), escape(text)))
                .collect(),
        ),
        Block::Links(entries) => {
            let link = |entry: &super::Link| {
                format!(
                    "- [{}](./{}/index.md): {}",
                    escape(&entry.title),
                    entry.folder,
                    escape(&entry.finding)
                )
            };
            list(entries.iter().map(link).collect())
        }
        Block::Figure { stem, figure, command } => {
            format!("![{}]({stem}.svg)\n\n{}", escape(&figure.title), fenced("sh", command))
        }
        Block::Code { summary: None, language, text } => fenced(language, text),
        Block::Code { summary: Some(summary), language, text } => {
            format!(
                "<details><summary>{summary}</summary>\n\n{}\n\n</details>",
                fenced(language, text)
            )
        }
    }
}

/// A code block whose fence is longer than any run of backticks in it.
fn fenced(language: &str, text: &str) -> String {
    let longest = text.split(|letter| letter != '`').map(str::len).max().unwrap_or(0);
    let fence = "`".repeat(longest.max(2) + 1);
    format!("{fence}{language}\n{}\n{fence}", inert_lines(text).trim_end())
}

/// `text` as one line that Markdown shows as it is.
pub(crate) fn escape(text: &str) -> String {
    let letters: Vec<char> = inert(text).trim().chars().collect();
    let digits = letters.iter().take_while(|letter| letter.is_ascii_digit()).count();
    let is_word = |index: Option<usize>| {
        index.and_then(|index| letters.get(index)).is_some_and(|letter| letter.is_alphanumeric())
    };
    let mut escaped = String::new();
    for (index, &letter) in letters.iter().enumerate() {
        let is_marked = match letter {
            '\\' | '`' | '*' | '[' | ']' | '{' | '}' | '#' | '|' => true,
            '_' => !(is_word(index.checked_sub(1)) && is_word(Some(index + 1))),
            '-' | '+' => index == 0,
            '.' | ')' => index == digits && digits > 0 && !is_word(Some(index + 1)),
            _ => false,
        };
        match letter {
            // Not every dialect takes a backslash before these, but all take an entity.
            '<' | '>' | '&' | '~' | '$' => escaped += &format!("&#{};", u32::from(letter)),
            _ => escaped.extend(is_marked.then_some('\\').into_iter().chain([letter])),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_cannot_become_markup() {
        assert_eq!(escape("<b>a_b _c_ [x](y)\n# z"), r"&#60;b&#62;a_b \_c\_ \[x\](y)\\n\# z");
        assert_eq!(
            [escape("1. one"), escape("1.5% - x"), escape("- y")],
            [r"1\. one", "1.5% - x", r"\- y"]
        );
        assert_eq!(fenced("toml", "a\n````\nb"), "`````toml\na\n````\nb\n`````");
    }
}
