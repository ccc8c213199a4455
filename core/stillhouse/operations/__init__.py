"""What the commands do, composed from the layers below. `Agent` is their public face."""
