//! Characters getting into vehicles and out again.

use super::Vehicle;
use crate::math::{Vec3, max, vec3};
use crate::{Cast, Character, Collider, Error, Filter, ObjectId, Result, Shape, Transform, World};

/// Metres between a vehicle and one who has just got out.
const CLEARANCE: f32 = 0.1;

impl World {
    /// Seats a character in a vehicle, with its feet at `at` in the vehicle's space. It is held there, as a part of the
    /// body. The first to sit in a vehicle that has no [`driver`](Vehicle::driver) becomes that.
    pub fn seat(&mut self, character: ObjectId, vehicle: ObjectId, at: impl Into<Transform>) -> Result {
        self.with(character, |_: &Character| ())?;
        let driver = self.with(vehicle, |it: &Vehicle| it.driver)?;
        let (at, size) = (at.into(), self.transform(character)?.scale / self.transform(vehicle)?.scale);
        self.attach_at(character, vehicle, at.scale(at.scale * size))?;
        if driver.is_none_or(|driver| self.parent(driver) != Some(vehicle)) {
            self.get_mut::<Vehicle>(vehicle)?.driver = Some(character);
        }
        Ok(())
    }

    /// Lets a seated character out, at the vehicle's speed, and says whether there was room. It tries the nearer side,
    /// the other, the back, the front and the roof, and never passes through a wall. A vehicle that loses its driver brakes.
    pub fn unseat(&mut self, character: ObjectId) -> Result<bool> {
        let profile = self.with(character, |it: &Character| it.profile)?;
        let Some(vehicle) = self.parent(character).filter(|&it| self.has::<Vehicle>(it)) else {
            return Err(Error::refused(format!("{} is not seated in a vehicle", self.label(character))));
        };
        let (body, seat) = (self.transform(vehicle)?, self.transform(character)?.position);
        let size = Transform::IDENTITY.scale(body.scale);
        let shape = self.peek(vehicle, |it: &Collider| it.shape).unwrap_or(Shape::Sphere { radius: 0.5 });
        let hull = self.content.geometry.place(shape, &size).aabb().grown(profile.radius + CLEARANCE);
        let (local, lift) =
            (body.rotation.conjugate() * (seat - body.position), Vec3::Y * (0.5 * profile.height));
        let sides =
            if local.x > hull.center().x { [hull.max.x, hull.min.x] } else { [hull.min.x, hull.max.x] };
        let around = [
            local.with_x(sides[0]),
            local.with_x(sides[1]),
            local.with_z(hull.max.z),
            local.with_z(hull.min.z),
        ];
        let bounds = self.bounds(vehicle)?.aabb;
        let roof = vec3(seat.x, max(bounds.max.y, seat.y) + CLEARANCE, seat.z);

        let meets = self.peek(character, |it: &Collider| it.collides_with).unwrap_or(crate::Layers::ALL);
        let (all, capsule) = (
            self.ignored_by(character).fold(Filter::default().layers(meets), Filter::excluding),
            Shape::Capsule { radius: profile.radius, height: profile.height },
        );
        let (others, all) = (all.clone().excluding(vehicle), all.excluding(character));
        let is_free = |feet: &Vec3| {
            self.overlap(capsule, *feet + lift, &all).is_empty()
                && self.cast(Cast::ray(seat + lift, *feet - seat, feet.distance(seat)), &others).is_none()
        };
        // On a slope, the ground beside it may be above the seat.
        let doors = around.map(|it| body.position + body.rotation * it).into_iter();
        let mut ways =
            doors.flat_map(|it| [CLEARANCE, profile.height * 0.5].map(|up| it + Vec3::Y * up)).chain([roof]);
        let Some(feet) = ways.find(is_free) else { return Ok(false) };
        let velocity = self.velocity(vehicle)?.linear;
        self.detach(character)?;
        self.teleport(character, feet)?;
        self.get_mut::<Character>(character)?.launch(velocity);
        Ok(true)
    }
}
