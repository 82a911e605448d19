"""Learn to see an object's pose, from pictures of its splat."""
