"""Pictures of an object, alone or in a hand, drawn from its splat."""
