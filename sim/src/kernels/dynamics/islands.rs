//! Groups of bodies that touch, directly or through each other.

/// Disjoint sets of the numbers below some count. Each set is known by its least member.
#[derive(Default)]
pub(crate) struct Islands {
    parents: Vec<u32>,
}

impl Islands {
    /// Makes each of `count` bodies an island of its own.
    pub fn reset(&mut self, count: usize) {
        self.parents.clear();
        self.parents.extend(0..count as u32);
    }

    pub fn join(&mut self, a: u32, b: u32) {
        let (a, b) = (self.root(a), self.root(b));
        self.parents[a.max(b) as usize] = a.min(b);
    }

    /// The least member of the body's island. Each step halves the path, and goes to a lower number.
    pub fn root(&mut self, mut body: u32) -> u32 {
        while self.parents[body as usize] != body {
            let above = self.parents[self.parents[body as usize] as usize];
            self.parents[body as usize] = above;
            body = above;
        }
        body
    }
}
