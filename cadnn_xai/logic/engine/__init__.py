"""Satisfiability by SAT, and the enumeration of minimal unsatisfiable subsets (MUSes)."""
