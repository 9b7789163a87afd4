"""OWL 2's datatypes. HermiT 1.3.8 misreads several of them, so both engines rely on this package instead."""
