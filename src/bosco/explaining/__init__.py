"""Why a tree split where it did, why a row got its answer, and which columns matter."""
