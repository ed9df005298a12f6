"""Tools that any family's exporter uses: readers, writers and quantisers."""
