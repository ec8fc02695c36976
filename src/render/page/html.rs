//! A page as one HTML file, with no scripts and nothing to fetch.

use super::{Block, OPEN_LAB, Page};
use crate::render::{
    figure::{LEAST_WIDTH, Style, Theme},
    format::{inert, inert_lines},
};
use maud::{DOCTYPE, Markup, PreEscaped, html};

/// Each figure is laid out twice, and the style sheet shows the one that suits the screen.
const LAYOUTS: [(&str, u32); 2] = [("wide", 700), ("narrow", LEAST_WIDTH)];

pub(super) fn page(page: &Page) -> String {
    let markup = html! {
        (DOCTYPE)
        html lang="en" {
            head {
                meta charset="utf-8";
                meta name="viewport" content="width=device-width, initial-scale=1";
                title { (inert(&page.title)) }
                style { (PreEscaped(include_str!("page.css"))) (PreEscaped(dark_figures())) }
            }
            body {
                main {
                    @if let Some(home) = page.home {
                        nav { a href={ (home) "/index.html" } { "← All scenarios" } }
                    }
                    h1 { (inert(&page.title)) }
                    @if let Some(lab) = &page.lab { p { a href=(lab) { (OPEN_LAB) " →" } } }
                    @for each in &page.blocks { (block(each)) "\n" }
                }
            }
        }
    };
    markup.into_string() + "\n"
}

fn block(block: &Block) -> Markup {
    html! {
        @match block {
            Block::Heading(text) => h2 { (inert(text)) },
            Block::Lead(text) => p.lead { (inert(text)) },
            Block::Paragraph(text) => p { (inert(text)) },
            Block::Terms(terms) => dl {
                @for (name, text) in terms { dt { (inert(name)) } dd { (inert(text)) } }
            },
            Block::Links(entries) => ul.cards {
                @for entry in entries {
                    li { a href={ "./" (entry.folder) "/index.html" } {
                        strong { (inert(&entry.title)) }
                        span { (inert(&entry.finding)) }
                        code { (entry.folder) }
                    } }
                    "\n"
                }
            },
            Block::Figure { stem, figure, command } => figure {
                @for (class, width) in LAYOUTS {
                    @let style = Style { theme: Theme::Light, size: Some((width, None)) };
                    div class=(class) { (PreEscaped(figure.to_svg(&style))) }
                }
                figcaption {
                    code { (command) }
                    span { a href={ (stem) ".svg" } { "SVG" } " · " a href={ (stem) ".csv" } { "CSV" } }
                }
            },
            Block::Code { summary: Some(summary), text, .. } => details {
                summary { (summary) }
                pre tabindex="0" { (inert_lines(text)) }
            },
            Block::Code { summary: None, text, .. } => pre.source { (inert_lines(text)) },
        }
    }
}

/// Repaints the inline figures for a dark page, which spares holding each of them twice.
fn dark_figures() -> String {
    let rule = |[light, dark]: [String; 2]| {
        format!("[fill=\"{light}\"]{{fill:{dark}}}[stroke=\"{light}\"]{{stroke:{dark}}}")
    };
    format!(
        "@media (prefers-color-scheme: dark) {{{}}}\n",
        Theme::pairs().map(rule).collect::<String>()
    )
}
