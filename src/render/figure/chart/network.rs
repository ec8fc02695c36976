//! Boxes joined by labelled arrows, laid out in layers.

use super::{Draw, sentence};
use crate::render::{csv::Table, figure::kit::*};
use graphlay::{Direction, GraphBuilder, Layout, LayoutOptions, NodeId, Size};
use indexmap::IndexSet;

/// A figure with more arrows or boxes cannot be read, so the rest are only in the data.
const MOST_ARROWS: usize = 60;
const MOST_LONE_NODES: usize = 12;

/// A directed graph.
#[derive(Clone, Debug, Default)]
pub struct Network {
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
}

/// A box in a [`Network`].
#[derive(Clone, Debug)]
pub struct Node {
    pub name: String,
    /// The names of others that the box also stands for, which only the data lists.
    pub alike: Vec<String>,
    /// A line under the name.
    pub note: String,
    pub ink: Ink,
}

/// Arrows from some indices of [`Network::nodes`] to others, which meet at one label.
#[derive(Clone, Debug)]
pub struct Link {
    pub from: Vec<usize>,
    pub to: Vec<usize>,
    /// The label's first line, such as "pollutes".
    pub verb: String,
    /// Its second line, such as a resource.
    pub through: String,
    pub ink: Ink,
    pub dashed: bool,
}

/// Two blocks of wrapped text with room around them: a node, or a link's label.
struct Card {
    blocks: [(Vec<String>, Font); 2],
    padding: Spot,
}

impl Card {
    fn new(blocks: [(&str, Font); 2], width: f64, padding: Spot) -> Self {
        let blocks = blocks.map(|(text, style)| (style.wrap_name(text, width, 3), style));
        Self { blocks, padding }
    }

    fn heights(&self) -> [f64; 2] {
        self.blocks.each_ref().map(|(lines, style)| lines.len() as f64 * style.leading())
    }

    fn size(&self) -> Size {
        let widths = self.blocks.iter().map(|(lines, style)| style.widest(lines));
        let [upper, lower] = self.heights();
        Size::new(
            widths.fold(56.0, f64::max) + 2.0 * self.padding.0,
            upper + lower + 2.0 * self.padding.1,
        )
    }

    fn write(&self, canvas: &mut Canvas, (x, y): Spot) {
        let [upper, lower] = self.heights();
        for ((lines, style), y) in self.blocks.iter().zip([y - lower / 2.0, y + upper / 2.0]) {
            canvas.lines(lines, (x, y), Align::Centre, *style);
        }
    }
}

/// An arrow between two cards, as part of a link.
struct Arrow<'a> {
    ends: [usize; 2],
    link: &'a Link,
}

impl Network {
    /// The links that fit, and the nodes to draw: those of these links, then a few with none.
    fn shown(&self) -> (Vec<Link>, IndexSet<usize>) {
        let mut links = Vec::new();
        let mut room = MOST_ARROWS;
        for link in &self.links {
            if room >= 2 {
                let mut link = link.clone();
                link.from.truncate(room / 2);
                link.to.truncate(room - link.from.len());
                room -= link.from.len() + link.to.len();
                links.push(link);
            }
        }
        let ends = |links: &[Link]| -> IndexSet<usize> {
            links.iter().flat_map(|link| link.from.iter().chain(&link.to)).copied().collect()
        };
        let (mut nodes, linked) = (ends(&links), ends(&self.links));
        nodes.extend(
            (0..self.nodes.len()).filter(|node| !linked.contains(node)).take(MOST_LONE_NODES),
        );
        (links, nodes)
    }

    fn names(&self, nodes: &[usize]) -> String {
        let names: Vec<&str> = nodes.iter().map(|&node| self.nodes[node].name.as_str()).collect();
        names.join(", ")
    }
}

/// Lays out from left to right, or downwards if that is too wide and this is narrower.
fn lay_out(cards: &[Card], arrows: &[Arrow], width: f64) -> Layout {
    let mut builder = GraphBuilder::new();
    let ids: Vec<NodeId> = cards.iter().map(|card| builder.add_box(card.size())).collect();
    for arrow in arrows {
        builder.connect(ids[arrow.ends[0]], ids[arrow.ends[1]]);
    }
    let graph = builder.build();
    let towards = |direction| {
        let mut options = LayoutOptions { direction, ..LayoutOptions::layered_default() };
        options.spacing.node_gap = 20.0;
        options.spacing.layer_gap = 48.0;
        options.spacing.port_gap = 12.0;
        options.spacing.isolated_gap = 20.0;
        options.spacing.isolated_max_columns = 3;
        graphlay::layout(&graph, &options).expect("sizes are finite and the graph is small")
    };
    let across = towards(Direction::LeftRight);
    let down = (across.bounds.width() > width).then(|| towards(Direction::TopBottom));
    down.filter(|down| down.bounds.width() < across.bounds.width()).unwrap_or(across)
}

impl Draw for Network {
    fn draw(&self, canvas: &mut Canvas, mut frame: Frame) -> Spot {
        let (links, nodes) = self.shown();
        if nodes.is_empty() {
            return (frame.right, frame.top - 14.0);
        }
        let boxes = nodes.iter().map(|&node| {
            let Node { name, note, .. } = &self.nodes[node];
            Card::new(
                [(name, Font::LABEL.bold()), (note, Font::NOTE)],
                frame.width() * 0.3,
                (12.0, 9.0),
            )
        });
        let labels = links.iter().map(|link| {
            let blocks =
                [(link.verb.as_str(), Font::NOTE), (&link.through, Font::AXIS.inked(Ink::Text))];
            Card::new(blocks, frame.width() * 0.16, (10.0, 5.0))
        });
        let cards: Vec<Card> = boxes.chain(labels).collect();
        let mut arrows = Vec::new();
        for (label, link) in (nodes.len()..).zip(&links) {
            let card = |node| nodes.get_index_of(node).expect("a shown link's nodes are shown");
            let inward = link.from.iter().map(|node| [card(node), label]);
            let outward = link.to.iter().map(|node| [label, card(node)]);
            arrows.extend(inward.chain(outward).map(|ends| Arrow { ends, link }));
        }

        let layout = lay_out(&cards, &arrows, frame.width());
        let bounds = layout.bounds;
        let height = frame.height(0.0, bounds.height() + 12.0, 0.0);
        let left = frame.left + (frame.width() - bounds.width()).max(0.0) / 2.0;
        let top = frame.top + (height - bounds.height()) / 2.0;
        let spot =
            |point: graphlay::Point| (left + point.x - bounds.min.x, top + point.y - bounds.min.y);
        for (Arrow { ends, link }, route) in arrows.iter().zip(&layout.edges) {
            let path: Vec<Spot> = route.points.iter().copied().map(spot).collect();
            let (path, pen) = (rounded(&path, 10.0), Pen::new(link.ink, 1.75).dashed(link.dashed));
            if ends[1] < nodes.len() { canvas.arrow(&path, pen) } else { canvas.line(path, pen) }
        }
        for (index, (card, place)) in cards.iter().zip(&layout.nodes).enumerate() {
            let area = Area::around(spot(place.center), place.size.width, place.size.height);
            match nodes.get_index(index).map(|&node| self.nodes[node].ink) {
                Some(ink) => canvas.card(area, 8.0, ink.faded(0.1), Pen::new(ink, 1.5)),
                None => canvas.card(area, 8.0, Ink::Panel.into(), Pen::new(Ink::Grid, 1.0)),
            }
            card.write(canvas, area.centre());
        }
        frame.top += height;
        let all_arrows: usize = self.links.iter().map(|link| link.from.len() + link.to.len()).sum();
        if nodes.len() < self.nodes.len() || arrows.len() < all_arrows {
            frame.top += 12.0;
            canvas.paragraph(
                "Only a part is drawn; the data file has all of it.",
                &mut frame,
                Font::NOTE,
            );
        }
        (left + bounds.width(), frame.top)
    }

    fn describe(&self) -> String {
        let nodes = self.nodes.iter().map(|node| format!("{} ({})", node.name, node.note));
        let links = self.links.iter().map(|link| {
            format!(
                "{} {} {} for {}",
                self.names(&link.from),
                link.verb,
                link.through,
                self.names(&link.to)
            )
        });
        match (self.nodes.len(), self.links.len()) {
            (0, _) => "An empty graph.".into(),
            (_, 0) => format!("A graph with no arrows. {}", sentence(nodes)),
            _ => format!("A graph. {} Arrows: {}", sentence(nodes), sentence(links)),
        }
    }

    fn table(&self) -> Table {
        let nodes = self.nodes.iter().flat_map(|node| {
            let alike = node.alike.iter().map(|name| ["alike", name, &node.name, ""]);
            [["node", &node.name, "", &node.note]]
                .into_iter()
                .chain(alike)
                .map(|row| row.map(Into::into).into())
        });
        let links = self.links.iter().map(|link| {
            let row =
                [link.verb.as_str(), &self.names(&link.from), &self.names(&link.to), &link.through];
            row.map(Into::into).into()
        });
        Table {
            columns: ["kind", "from", "to", "detail"].map(String::from).into(),
            rows: nodes.chain(links).collect(),
        }
    }
}
