//! Disjoint sets of the numbers below some count, as a list of parents. Each set is known by its least member.

/// The least member of a number's set. Each step halves the path, and goes to a lower number.
#[inline]
pub(crate) fn root(parents: &mut [u32], mut member: u32) -> u32 {
    while parents[member as usize] != member {
        let above = parents[parents[member as usize] as usize];
        parents[member as usize] = above;
        member = above;
    }
    member
}

#[inline]
pub(crate) fn join(parents: &mut [u32], a: u32, b: u32) {
    let (a, b) = (root(parents, a), root(parents, b));
    parents[a.max(b) as usize] = a.min(b);
}
