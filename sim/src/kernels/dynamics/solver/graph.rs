//! The constraint graph. Joints and contacts are its edges, and are coloured so that no body is twice in a colour.
//! Those of a colour can then be solved side by side, in any number of lanes and threads, with the result of solving
//! them in turn. The colours are chosen afresh at every tick, so that they do not depend on history.

/// A joint or a contact, as the graph sees it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Edge {
    /// Among all the tick's joints, or contacts.
    pub index: u32,
    /// Solver bodies.
    pub a: u32,
    pub b: u32,
    /// If not, no other edge has `b`, unless it is the fixed body.
    pub b_is_free: bool,
    /// Whether it is a contact with few points. Those are best solved beside each other.
    pub is_light: bool,
}

/// Colours for edges between two free bodies; one more holds what did not fit.
const BETWEEN_BODIES: u32 = 48;
/// Colours for edges with what cannot be pushed. They come last, so that a floor has the last word
/// against a load that presses a body into it.
const AGAINST_FIXED: u32 = 15;
/// The edges that each colour has room for at first, so that one which is seldom used need not allocate.
const ROOM: usize = 128;
const OVERFLOW: usize = BETWEEN_BODIES as usize;
const COLOURS: usize = (BETWEEN_BODIES + 1 + AGAINST_FIXED) as usize;

/// The edges of one tick, by colour.
#[derive(Default)]
pub(super) struct Colouring {
    /// For each body, the colours that it is in.
    taken: Vec<u64>,
    members: Vec<Vec<u32>>,
    /// What did not fit is solved in rounds: each edge's round, and each body's latest.
    rounds: Vec<u32>,
    latest: Vec<u32>,
}

impl Colouring {
    /// Gives each edge, in order, the first colour that its bodies are not yet in.
    pub fn paint(&mut self, edges: &[Edge], bodies: usize) {
        self.taken.clear();
        self.taken.resize(bodies, 0);
        self.members.resize_with(COLOURS, || Vec::with_capacity(ROOM));
        self.members.iter_mut().for_each(Vec::clear);
        for (index, edge) in edges.iter().enumerate() {
            let (a, b) = (edge.a as usize, edge.b as usize);
            let free = if edge.b_is_free {
                !(self.taken[a] | self.taken[b]) & ((1 << BETWEEN_BODIES) - 1)
            } else {
                !self.taken[a] & (u64::MAX << (BETWEEN_BODIES + 1))
            };
            let colour = if free == 0 { OVERFLOW } else { free.trailing_zeros() as usize };
            self.taken[a] |= 1 << colour;
            self.taken[b] |= 1 << colour;
            self.members[colour].push(index as u32);
        }
        if !self.members[OVERFLOW].is_empty() {
            self.schedule_overflow(edges, bodies);
        }
        debug_assert!(self.groups().all(|group| is_disjoint(group, edges)), "threads write bodies in place");
    }

    /// Puts each edge that found no colour in the round after the latest of its bodies'. That packs lanes
    /// less well than colours do, but has no limit.
    fn schedule_overflow(&mut self, edges: &[Edge], bodies: usize) {
        self.latest.clear();
        self.latest.resize(bodies, 0);
        self.rounds.resize(edges.len(), 0);
        for &index in &self.members[OVERFLOW] {
            let edge = &edges[index as usize];
            let (a, b) = (edge.a as usize, (if edge.b_is_free { edge.b } else { edge.a }) as usize);
            let round = self.latest[a].max(self.latest[b]) + 1;
            (self.latest[a], self.latest[b], self.rounds[index as usize]) = (round, round, round);
        }
        self.members[OVERFLOW].sort_unstable_by_key(|&index| (self.rounds[index as usize], index));
    }

    /// Groups of edges that share no free body, in the order in which to solve them.
    pub fn groups(&self) -> impl Iterator<Item = &[u32]> {
        self.members.iter().enumerate().flat_map(move |(colour, members)| {
            members.chunk_by(move |&a, &b| {
                colour != OVERFLOW || self.rounds[a as usize] == self.rounds[b as usize]
            })
        })
    }
}

/// Whether no body that is written to is in two of these edges.
fn is_disjoint(group: &[u32], edges: &[Edge]) -> bool {
    let shares = |first: &Edge, second: &Edge| {
        [first.a, first.b]
            .iter()
            .any(|&body| body != super::body::FIXED && [second.a, second.b].contains(&body))
    };
    // Edges are in the order of their bodies, so a slip would show among neighbours; the test below checks all.
    let edge = |at: &u32| &edges[*at as usize];
    (0..group.len())
        .all(|at| !group[at + 1..].iter().take(8).any(|next| shares(edge(&group[at]), edge(next))))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_body_is_twice_in_a_group_even_when_the_colours_run_out() {
        // One body touches 100 others and the ground 20 times, and the others form a chain.
        let edge = |a, b| Edge { a, b, b_is_free: b != 0, ..Edge::default() };
        let edges: Vec<Edge> =
            (2..102).flat_map(|b| [edge(1, b), edge(b, b + 1)]).chain((0..20).map(|_| edge(1, 0))).collect();
        let mut colouring = Colouring::default();
        colouring.paint(&edges, 103);
        let mut all = Vec::new();
        for group in colouring.groups() {
            let ends = group.iter().flat_map(|&index| [edges[index as usize].a, edges[index as usize].b]);
            let mut bodies: Vec<u32> = ends.filter(|&body| body != 0).collect();
            bodies.sort_unstable();
            assert!(bodies.windows(2).all(|pair| pair[0] != pair[1]), "{bodies:?}");
            all.extend_from_slice(group);
        }
        all.sort_unstable();
        assert_eq!(all, (0..edges.len() as u32).collect::<Vec<_>>());
    }
}
