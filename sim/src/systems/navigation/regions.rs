//! Areas and links, and what a game has made of them.

use serde::{Deserialize, Serialize};

use super::Navigation;
use crate::kernels::navigation::{Costs, NavMesh};
use crate::scene::check::{self, Checked, Invalid, unknown};
use crate::world::patch::Patch;
use crate::{Content, Error, ObjectId, Result, World};

/// An area or a link.
pub(super) struct Region {
    pub name: Option<String>,
    /// As the scene has it.
    pub toll: Toll,
    pub way: Way,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Way {
    Walk,
    Jump,
    Drop,
    Lift(ObjectId),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Toll {
    pub cost: f32,
    pub closed: bool,
}

impl Toll {
    /// A cost under 1 would make the straight line an overestimate, and searches would miss the best path.
    pub fn check(&self) -> Checked {
        check::within("cost", self.cost, 1.0..=1000.0)
    }
}

#[derive(Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Regions {
    /// Those that differ from the scene's, in order.
    tolls: Vec<(u32, Toll)>,
    /// Whether any has changed since agents last looked.
    pub changed: bool,
}

reusing_clone!(Regions { tolls, changed });

impl Regions {
    pub fn check(&self, _: &Content) -> Checked {
        if !self.tolls.is_sorted_by(|a, b| a.0 < b.0) {
            return Err(Invalid::new("tolls", "are out of order"));
        }
        self.tolls.iter().try_for_each(|(_, toll)| toll.check().map_err(|invalid| invalid.under("tolls")))
    }

    fn toll(&self, navigation: &Navigation, region: u32) -> Toll {
        let changed = self.tolls.binary_search_by_key(&region, |it| it.0);
        changed.map_or(navigation.regions[region as usize].toll, |at| self.tolls[at].1)
    }

    pub fn costs(&self, navigation: &Navigation, mesh: &NavMesh, costs: &mut Costs) {
        let cost = |toll: Toll| if toll.closed { f32::INFINITY } else { toll.cost };
        mesh.costs(|region| cost(self.toll(navigation, region)), costs);
    }

    fn set(&mut self, navigation: &Navigation, region: u32, toll: Toll) {
        self.changed |= toll != self.toll(navigation, region);
        self.tolls.retain(|it| it.0 != region);
        if toll != navigation.regions[region as usize].toll {
            self.tolls.insert(self.tolls.partition_point(|it| it.0 < region), (region, toll));
        }
    }
}

/// What a game has made of an area goes by the area's name, since an edit may have given it another place.
pub(super) fn patched(world: &mut World, patch: &Patch<'_>) -> Result {
    let (Some(then), Some(now)) = (Navigation::of(patch.then), Navigation::of(&world.content)) else {
        return Ok(());
    };
    let regions = world.resources.get_mut::<Regions>();
    for (at, toll) in patch.saved::<Regions>()?.tolls {
        let Some(Region { name: Some(name), toll: before, .. }) = then.regions.get(at as usize) else {
            continue;
        };
        for region in now.named(name).into_iter().flatten() {
            let after = now.regions[region as usize].toll;
            let cost = if toll.cost == before.cost { after.cost } else { toll.cost };
            let closed = if toll.closed == before.closed { after.closed } else { toll.closed };
            regions.set(now, region, Toll { cost, closed });
        }
    }
    regions.changed = true;
    Ok(())
}

impl Navigation {
    pub(super) fn require(content: &Content) -> Result<&std::sync::Arc<Self>> {
        Self::of(content)
            .ok_or_else(|| Error::refused("the scene has no navigation mesh: add a [navigation] table to it"))
    }

    /// The regions of a name. There is at least one.
    fn named(&self, name: &str) -> Result<impl Iterator<Item = u32>> {
        let is_named = move |region: &Region| region.name.as_deref() == Some(name);
        if !self.regions.iter().any(is_named) {
            let known = self.regions.iter().filter_map(|region| region.name.as_deref());
            return Err(Error::refused(unknown("area or link", name, known)));
        }
        Ok((0..).zip(&self.regions).filter(move |it| is_named(it.1)).map(|it| it.0))
    }
}

impl World {
    /// Opens or closes the navigation areas and links of this name, as for a door. It moves no object. Agents
    /// plan again when it changes anything.
    ///
    /// # Errors
    /// If the scene has none of that name.
    pub fn set_area_open(&mut self, name: &str, open: bool) -> Result {
        self.change_regions(name, |toll| Toll { closed: !open, ..toll })
    }

    /// Sets how many metres a metre counts as, in the navigation areas and links of this name.
    ///
    /// # Errors
    /// If the scene has none of that name, or the cost is not from 1 to 1,000.
    pub fn set_area_cost(&mut self, name: &str, cost: f32) -> Result {
        Toll { cost, closed: false }.check().map_err(|invalid| invalid.into_error(None, "area"))?;
        self.change_regions(name, |toll| Toll { cost, ..toll })
    }

    /// Whether all the navigation areas and links of this name are open.
    ///
    /// # Errors
    /// If the scene has none of that name.
    pub fn is_area_open(&self, name: &str) -> Result<bool> {
        let (navigation, regions) = (Navigation::require(&self.content)?, self.resources.get::<Regions>());
        Ok(navigation.named(name)?.all(|region| !regions.toll(navigation, region).closed))
    }

    fn change_regions(&mut self, name: &str, change: impl Fn(Toll) -> Toll) -> Result {
        let navigation = Navigation::require(&self.content)?.clone();
        let named = navigation.named(name)?;
        let regions = self.resource_mut::<Regions>()?;
        named.for_each(|region| regions.set(&navigation, region, change(regions.toll(&navigation, region))));
        Ok(())
    }
}
