"""The budgets, in tokens, of calls that name none."""

RECAP_BUDGET = 2500
CONTEXT_BUDGET = 2000
PROMPT_BUDGET = 8000
