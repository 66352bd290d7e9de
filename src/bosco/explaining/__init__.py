"""Why a tree split where it did, why a row got its prediction, and which columns matter."""
