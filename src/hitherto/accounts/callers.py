"""Who is calling. Everything is read afresh, so a token that is revoked anywhere stops working everywhere."""

from dataclasses import dataclass

from hitherto.accounts.users import checked_user_name, hash_of
from hitherto.store.accounts import OPERATOR, Account, AccountTables, Limits


@dataclass(frozen=True, slots=True)
class Caller:
    name: str | None
    """None where there are no accounts."""
    owner: str
    limits: Limits
    origins: tuple[str, ...] = ()
    """Those of a pairing."""

    @property
    def is_operator(self) -> bool:
        return self.owner == OPERATOR


def sole_user(tables: AccountTables) -> Caller:
    return Caller(None, OPERATOR, tables.limits_of(OPERATOR))


def by_token(tables: AccountTables, secret: str) -> Caller | None:
    if (token := tables.token(hash_of(secret))) is None:
        return None
    if token.user is None:
        return Caller(None, OPERATOR, tables.limits_of(OPERATOR), tuple(token.origins))
    if (account := tables.account(token.user)) is None:
        return None
    return Caller(account.name, account.owner, tables.limits_of(account.owner), tuple(token.origins))


def by_name(tables: AccountTables, name: str) -> Caller:
    """A user whom a trusted reverse proxy names needs no account."""
    account = tables.account(name := checked_user_name(name)) or Account(name)
    return Caller(account.name, account.owner, tables.limits_of(account.owner))
