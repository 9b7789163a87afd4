"""The images, maps and cards that a page shows, chosen and scored here so that `report` need only lay them out."""
