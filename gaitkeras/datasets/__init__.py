"""Labelled walks: public sets, manifests, conversion and the records that they become."""
