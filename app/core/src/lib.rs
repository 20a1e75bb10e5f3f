//! Potok's function API and engine, free of I/O.
