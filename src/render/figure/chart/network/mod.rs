//! Boxes joined by labelled arrows, laid out in layers.

mod layout;

use super::{Draw, ONLY_A_PART, sentence};
use crate::render::{csv::Table, figure::kit::*};
use indexmap::IndexSet;
use layout::Placed;

/// A figure with more arrows or boxes cannot be read, so the rest are only in the data.
const MOST_ARROWS: usize = 60;
const MOST_LONE_NODES: usize = 12;

/// A directed graph.
#[derive(Clone, Debug, Default)]
pub struct Network {
    pub nodes: Vec<Node>,
    pub links: Vec<Link>,
    /// What a solid arrow means, and a dashed one.
    pub meanings: [&'static str; 2],
}

/// A box in a [`Network`].
#[derive(Clone, Debug)]
pub struct Node {
    pub name: String,
    /// The names of others that the box also stands for, which only the data lists.
    pub alike: Vec<String>,
    /// A line under the name.
    pub note: String,
    /// Its colour, and what that means.
    pub ink: (Ink, &'static str),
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

/// An arrow between two cards, as part of a link.
struct Arrow<'a> {
    ends: [usize; 2],
    link: &'a Link,
}

impl Network {
    /// The links that fit, and the nodes to draw: those of these links, then a few with none.
    fn shown(&self, with_dashed: bool) -> (Vec<Link>, IndexSet<usize>) {
        let mut links = Vec::new();
        let mut room = MOST_ARROWS;
        for link in &self.links {
            if room >= 2 && (with_dashed || !link.dashed) {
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

    fn key(&self, nodes: &IndexSet<usize>, arrows: &[Arrow]) -> Key {
        let mut key = Key::default();
        let mut inks = Vec::new();
        for (ink, meaning) in nodes.iter().map(|&node| self.nodes[node].ink) {
            if !inks.contains(&ink) {
                inks.push(ink);
                key.add(meaning, move |canvas, at| {
                    draw_box(canvas, Area::around(at, 16.0, 11.0), 3.0, ink)
                });
            }
        }
        for (meaning, dashed) in self.meanings.into_iter().zip([false, true]) {
            if arrows.iter().any(|arrow| arrow.link.dashed == dashed) {
                let pen = Pen::new(Ink::Muted, 1.75).dashed(dashed);
                key.add(meaning, move |canvas, (x, y)| {
                    canvas.arrow(&[(x - 9.0, y), (x + 10.0, y)], pen)
                });
            }
        }
        let all_arrows: usize = self.links.iter().map(|link| link.from.len() + link.to.len()).sum();
        if nodes.len() < self.nodes.len() || arrows.len() < all_arrows {
            key.add_text(ONLY_A_PART);
        }
        key
    }

    fn names(&self, nodes: &[usize]) -> String {
        let names: Vec<&str> = nodes.iter().map(|&node| self.nodes[node].name.as_str()).collect();
        names.join(", ")
    }
}

fn draw_box(canvas: &mut Canvas, area: Area, radius: f64, ink: Ink) {
    canvas.card(area, radius, ink.faded(0.1), Pen::new(ink, 1.5));
}

impl Network {
    /// Draws it, and returns the bottom right corner of what it used.
    fn draw_part(&self, canvas: &mut Canvas, frame: Frame, with_dashed: bool) -> Spot {
        let (links, nodes) = self.shown(with_dashed);
        if nodes.is_empty() {
            return (frame.right, frame.top - 12.0);
        }
        let mut arrows = Vec::new();
        for (label, link) in (nodes.len()..).zip(&links) {
            let card = |node| nodes.get_index_of(node).expect("a shown link's nodes are shown");
            let inward = link.from.iter().map(|node| [card(node), label]);
            let outward = link.to.iter().map(|node| [label, card(node)]);
            arrows.extend(inward.chain(outward).map(|ends| Arrow { ends, link }));
        }
        let cards = |width: f64| {
            let boxes = nodes.iter().map(|&node| {
                let Node { name, note, .. } = &self.nodes[node];
                // A narrow box widens rather than break a word.
                let word =
                    Font::LABEL.bold().widest(name.split_inclusive(['_', ':', ' ', '/', '.']));
                let parts = [(&**name, Font::LABEL.bold()), (note, Font::NOTE)];
                // Where the height is free, it takes more lines rather than cut a name.
                let lines = if frame.bottom.is_none() && width <= 100.0 { 6 } else { 3 };
                (TextBlock::new(parts, width.max(word.min(165.0)), lines), 9.0)
            });
            let labels = links.iter().map(|link| {
                let parts =
                    [(&*link.verb, Font::NOTE), (&link.through, Font::AXIS.inked(Ink::Text))];
                (TextBlock::new(parts, (width * 0.6).max(90.0), 3), 7.0)
            });
            boxes.chain(labels).collect()
        };
        let key = self.key(&nodes, &arrows);
        let room = key.leaves(frame);
        let ends: Vec<_> = arrows.iter().map(|arrow| arrow.ends).collect();
        let Placed { cards, layout, zoom } = layout::fill(cards, &ends, room);

        let bounds = layout.bounds;
        let (wide, high) = (bounds.width() * zoom, bounds.height() * zoom);
        let height = room.height(0.0, high + 4.0, high + 12.0);
        let left = frame.left + (frame.width() - wide).max(0.0) / 2.0;
        let top = frame.top + (height - high) / 2.0;
        let spot = |point: graphlay::Point| {
            (left + (point.x - bounds.min.x) * zoom, top + (point.y - bounds.min.y) * zoom)
        };
        for (Arrow { ends, link }, route) in arrows.iter().zip(&layout.edges) {
            let path: Vec<Spot> = route.points.iter().copied().map(spot).collect();
            let (path, pen) = (rounded(&path, 10.0), Pen::new(link.ink, 1.75).dashed(link.dashed));
            if ends[1] < nodes.len() { canvas.arrow(&path, pen) } else { canvas.line(path, pen) }
        }
        for (index, ((text, _), place)) in cards.into_iter().zip(&layout.nodes).enumerate() {
            let area =
                Area::around(spot(place.center), place.size.width * zoom, place.size.height * zoom);
            match nodes.get_index(index) {
                Some(&node) => draw_box(canvas, area, 8.0, self.nodes[node].ink.0),
                None => canvas.card(area, 8.0, Ink::Panel.into(), Pen::new(Ink::Grid, 1.0)),
            }
            text.zoomed(zoom).write(canvas, area.centre(), Align::Centre);
        }
        (left + wide, key.draw(canvas, frame, frame.top + height))
    }
}

impl Draw for Network {
    /// Where the text would have to shrink, dashed arrows give way to solid ones.
    fn draw(&self, canvas: &mut Canvas, frame: Frame) -> Spot {
        let has = |dashed| self.links.iter().any(|link| link.dashed == dashed);
        let overflows = |limit: f64| {
            let (right, bottom) = self.draw_part(&mut Canvas::default(), frame, true);
            right > frame.right + 0.5 || bottom > limit + 0.5
        };
        let is_full = has(true) && has(false) && frame.bottom.is_some_and(overflows);
        self.draw_part(canvas, frame, !is_full)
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
