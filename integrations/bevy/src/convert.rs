//! Between Tickwork's maths types and Bevy's. The axes and units are the same; the versions of glam are not.

use bevy::prelude::*;
use tickwork::math;

/// Turns a vector, rotation, matrix or transform of Tickwork's into Bevy's.
pub trait ToBevy {
    /// Bevy's type.
    type Output;

    /// The same value.
    fn to_bevy(self) -> Self::Output;
}

/// Turns a vector, rotation, matrix or transform of Bevy's into Tickwork's.
pub trait ToSim {
    /// Tickwork's type.
    type Output;

    /// The same value.
    fn to_sim(self) -> Self::Output;
}

macro_rules! both_ways {
    ($($name:ident: |$it:ident| $from:ident($array:expr)),* $(,)?) => {$(
        impl ToBevy for math::$name {
            type Output = $name;

            #[inline]
            fn to_bevy(self) -> $name {
                let $it = self;
                $name::$from($array)
            }
        }

        impl ToSim for $name {
            type Output = math::$name;

            #[inline]
            fn to_sim(self) -> math::$name {
                let $it = self;
                math::$name::$from($array)
            }
        }
    )*};
}

both_ways! {
    Vec2: |it| from_array(it.to_array()),
    Vec3: |it| from_array(it.to_array()),
    Quat: |it| from_array(it.to_array()),
    Mat4: |it| from_cols_array(&it.to_cols_array()),
}

impl ToBevy for tickwork::Transform {
    type Output = Transform;

    #[inline]
    fn to_bevy(self) -> Transform {
        let Self { position, rotation, scale } = self;
        Transform { translation: position.to_bevy(), rotation: rotation.to_bevy(), scale: scale.to_bevy() }
    }
}

impl ToSim for Transform {
    type Output = tickwork::Transform;

    #[inline]
    fn to_sim(self) -> tickwork::Transform {
        tickwork::Transform::at(self.translation.to_sim())
            .rotation(self.rotation.to_sim())
            .scale(self.scale.to_sim())
    }
}
