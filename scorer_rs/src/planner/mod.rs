//! Chooses what to send within a budget.
