//! Which part of the order to run next.

use super::belief::{Belief, Cell};
use crate::detect::finders::bayes::noise::Forecast;

/// A cell with less blame than this is taken whole or not at all.
const WORTH_SPLITTING: f64 = 0.01;

/// The ranks of the probe that tells most about the culprits for each second that it costs.
///
/// The candidates take the cells in order of blame for cost, and may end with part of a cell.
pub(super) fn best_value(belief: &Belief, cost_below: &[f64], overhead: f64) -> Vec<usize> {
    let cost = |start: usize, end: usize| cost_below[end] - cost_below[start];
    let blame = belief.blame();
    let ordered_by = |price: &dyn Fn(&Cell) -> f64| {
        let worth = |cell: usize| blame[cell] / price(&belief.cells[cell]);
        let mut cells: Vec<_> = (0..blame.len()).collect();
        cells.sort_by(|&a, &b| worth(b).total_cmp(&worth(a)));
        best_prefix(belief, &cells, &blame, cost, overhead)
    };
    // A sure culprit is needed whatever it costs, before the cell of its partner can be split.
    let by_cost = ordered_by(&|cell| cost(cell.ranks.start, cell.ranks.end));
    let by_size = ordered_by(&|cell| cell.ranks.len() as f64);
    if by_size.0 > by_cost.0 { by_size.1 } else { by_cost.1 }
}

/// The value and the ranks of the best probe that takes `cells` from the front.
fn best_prefix(
    belief: &Belief,
    cells: &[usize],
    blame: &[f64],
    cost: impl Fn(usize, usize) -> f64,
    overhead: f64,
) -> (f64, Vec<usize>) {
    let mut place_of = vec![0; cells.len()];
    cells.iter().enumerate().for_each(|(place, &cell)| place_of[cell] = place);

    // The forecast with no test in the probe, and how each cell changes it by completing the
    // hypotheses in which it comes last.
    let mut so_far = Forecast::default();
    so_far.add(belief.forecast_of_none, belief.no_effect);
    let mut changes = vec![Forecast::default(); cells.len()];
    for hypothesis in &belief.hypotheses {
        let last = hypothesis.cells.iter().fold(0, |last, &cell| place_of[cell].max(last));
        let [without, with] = hypothesis.forecasts;
        so_far.add(without, hypothesis.probability);
        changes[last].add(with, hypothesis.probability);
        changes[last].add(without, -hypothesis.probability);
    }

    let (mut most, mut best, mut spent) = (so_far.information() / overhead, (0, 0), overhead);
    for (place, &index) in cells.iter().enumerate() {
        let cell = &belief.cells[index];
        let (start, size) = (cell.ranks.start, cell.ranks.len());
        let splits = if blame[index] > WORTH_SPLITTING { size } else { 1 };
        for taken in sizes(splits).chain([size]) {
            // The chance that all of the cell's culprits are in this part.
            let held = belief.odds(start..start + taken) / cell.odds;
            let mut forecast = so_far;
            forecast.add(changes[place], held);
            let value = forecast.information() / (spent + cost(start, start + taken));
            if value > most {
                (most, best) = (value, (place, taken));
            }
        }
        so_far.add(changes[place], 1.0);
        spent += cost(start, start + size);
    }

    let ranks = |place: usize| belief.cells[cells[place]].ranks.clone();
    (most, (0..best.0).flat_map(ranks).chain(ranks(best.0).take(best.1)).collect())
}

/// Some sizes from 1 up to but excluding `all`, which lie closest together near both ends.
fn sizes(all: usize) -> impl Iterator<Item = usize> {
    let small = std::iter::successors(Some(1), |size| Some(size + 1 + size / 3));
    small.take_while(move |size| 2 * size <= all).flat_map(move |size| [size, all - size])
}
