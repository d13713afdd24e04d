//! Sorts contacts into colours, so that no body is twice in one. The contacts of a colour can then be
//! solved side by side, in any number of lanes and threads, with the result of solving them in turn.

use super::Link;

/// Colours for contacts between two free bodies; one more holds what did not fit.
const BETWEEN_BODIES: u32 = 48;
/// Colours for contacts with what cannot be pushed. They come last, so that a floor has the last word
/// against a load that presses a body into it.
const AGAINST_FIXED: u32 = 15;
/// The contacts that each colour has room for at first, so that one which is seldom used need not allocate.
const ROOM: usize = 128;
const OVERFLOW: usize = BETWEEN_BODIES as usize;
const COLOURS: usize = (BETWEEN_BODIES + 1 + AGAINST_FIXED) as usize;

/// The contacts of one tick, by colour.
#[derive(Default)]
pub(super) struct Colouring {
    /// For each body, the colours that it is in.
    taken: Vec<u64>,
    members: Vec<Vec<u32>>,
    /// What did not fit is solved in rounds: each contact's round, and each body's latest.
    rounds: Vec<u32>,
    latest: Vec<u32>,
}

impl Colouring {
    /// Gives each link, in order, the first colour that its bodies are not yet in.
    pub fn paint(&mut self, links: &[Link], bodies: usize) {
        self.taken.clear();
        self.taken.resize(bodies, 0);
        self.members.resize_with(COLOURS, || Vec::with_capacity(ROOM));
        self.members.iter_mut().for_each(Vec::clear);
        for (index, link) in links.iter().enumerate() {
            let (a, b) = (link.a as usize, link.b as usize);
            let free = if link.b_is_free {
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
            self.schedule_overflow(links, bodies);
        }
    }

    /// Puts each contact that found no colour in the round after the latest of its bodies'. That packs lanes
    /// less well than colours do, but has no limit.
    fn schedule_overflow(&mut self, links: &[Link], bodies: usize) {
        self.latest.clear();
        self.latest.resize(bodies, 0);
        self.rounds.resize(links.len(), 0);
        for &index in &self.members[OVERFLOW] {
            let link = &links[index as usize];
            let (a, b) = (link.a as usize, (if link.b_is_free { link.b } else { link.a }) as usize);
            let round = self.latest[a].max(self.latest[b]) + 1;
            (self.latest[a], self.latest[b], self.rounds[index as usize]) = (round, round, round);
        }
        self.members[OVERFLOW].sort_unstable_by_key(|&index| (self.rounds[index as usize], index));
    }

    /// Groups of contacts that share no free body, in the order in which to solve them.
    pub fn groups(&self) -> impl Iterator<Item = &[u32]> {
        self.members.iter().enumerate().flat_map(move |(colour, members)| {
            members.chunk_by(move |&a, &b| {
                colour != OVERFLOW || self.rounds[a as usize] == self.rounds[b as usize]
            })
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_body_is_twice_in_a_group_even_when_the_colours_run_out() {
        // One body touches 100 others and the ground 20 times, and the others form a chain.
        let link = |a, b| Link { a, b, b_is_free: b != 0, ..Link::default() };
        let links: Vec<Link> =
            (2..102).flat_map(|b| [link(1, b), link(b, b + 1)]).chain((0..20).map(|_| link(1, 0))).collect();
        let mut colouring = Colouring::default();
        colouring.paint(&links, 103);
        let mut all = Vec::new();
        for group in colouring.groups() {
            let ends = group.iter().flat_map(|&index| [links[index as usize].a, links[index as usize].b]);
            let mut bodies: Vec<u32> = ends.filter(|&body| body != 0).collect();
            bodies.sort_unstable();
            assert!(bodies.windows(2).all(|pair| pair[0] != pair[1]), "{bodies:?}");
            all.extend_from_slice(group);
        }
        all.sort_unstable();
        assert_eq!(all, (0..links.len() as u32).collect::<Vec<_>>());
    }
}
