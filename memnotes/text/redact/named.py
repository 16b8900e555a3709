"""Secrets that are known by the name beside them, as in `password: …` or `API_KEY=…`.

The name says how odd a value must look to be a secret. People choose passwords, so any word may
be one. A token is long. A vague name such as `key` has so many other uses that its value must
look generated.
"""

from __future__ import annotations

import re
from typing import NamedTuple

from memnotes.text.redact.rule import (
    Rule,
    Spans,
    has_digit,
    is_generated,
    is_placeholder,
    pattern_rule,
    regex,
)

_PASSWORD_NAMES = (
    "password|passwort|passwd|passphrase|passcode|pwd|kennwort|wachtwoord|mot de passe|contraseña"
    "|contrasena|senha|hasło|heslo|lösenord|salasana|jelszó|şifre|пароль|κωδικός|mật khẩu"
    "|kata sandi|密码|密碼|口令|パスワード|비밀번호|पासवर्ड|كلمة المرور|סיסמה"
)
_TOKEN_NAMES = "secret|token|credentials?|токен|密钥|令牌|トークン|토큰"
_KINDS_OF_KEY = "api|access|private|account|auth|encryption|signing|master|license|app"
# These surely name a password only as the last part of a longer name, as in DB_PASS.
_PASSWORD_ENDINGS = "pass|pw|psk"
_VAGUE_NAMES = "key|auth|salt|pat|sessid|ключ"
# It is matched against the text in lower case.
_NAME = (
    rf"({_PASSWORD_NAMES}|{_TOKEN_NAMES}|{_PASSWORD_ENDINGS}|{_VAGUE_NAMES})"
    r"(?:[_-]?(?:key|base|prod|dev|test|value|data|\d{1,2})){0,2}(?![a-z])"
)
_BEFORE_SECRET_KEY = rf"(?i)(?:{_KINDS_OF_KEY})[ _-]?$"
_BEFORE_HARMLESS_KEY = (
    r"(?i)(?:pub|public|publishable|host|cache|primary|foreign|sort|partition|idempotency|object"
    r"|row|gpg)[ _-]?$"
)
_BEFORE_ENDING = r"(?:[_.-]|PG|DB|SSH|\b(?:store|key|require|root))$"
_BEFORE_FLAG = r"(?i)(?<![\w-])(?:--[a-z-]*|-(?:store|key)?)$"
_BEFORE_TAG = r"<[\w:.-]*$"

_VALUE = r"""(?:
      \\" (?P<escaped> [^"\\\n]*+ )
    | (?P<quote>["'`]) (?P<quoted> (?: \\. | (?!(?P=quote))[^\n] )*+ )
    | [“«「] (?P<curly> [^”»」\n]*+ )
    | (?P<bare> (?: (?! [&;,]\w{1,40}= | \\[nr"] | \)?\]\( ) [^\s"'`，。、；] )++ )
)"""
# What may follow a name.
_ASSIGNED = rf"""(?ix)
    [\\"'\]*]{{0,3}} (?: :\ ?(?:str|string)(?=\ ?=) )?
    (?P<sign> [ \t]{{0,20}} (?: [:?]= | => | =(?!=) | [:：](?!:) ) (?:\*\*(?=\ ))? [ \t]{{0,20}} )
    (?: [|>]-?\n[ ]{{1,20}} )?  # YAML may give the value on the next line.
    {_VALUE}
"""
_SAID = rf"""(?ix)
    (?: \ (?:for|to|on|of|für|de|para|от|для) (?: \ (?!is\b)[^\s,]{{1,40}} ){{1,4}} )?
    (?P<sign> \ (?:is|was|ist|lautet|est|es|é|è|—) (?:\ now|\ still|\ set\ to)? :?[ ]
            | [是为は는]\ ?(?=[!-~“「]) )
    {_VALUE}
"""
# As in "[sudo] password for ann: ", "wrong key provided: " and "set the password to ".
_PROMPTED = rf"(?x) \ (?P<sign> (?:for\ \S{{1,80}}? | [a-z]{{1,20}}ed): | to ) \  {_VALUE}"
_AFTER_SPACE = rf"(?x) (?P<sign>[ \t]{{1,20}}) (?!-) {_VALUE}"
_IN_TAG = r"""(?x)
    (?:\s[^<>\n]{0,100})? (?P<sign>>) \s{0,40} (?:<!\[CDATA\[)?
    (?P<tagged>[^<\n\]]*+) (?= \s{0,40}</ | \]\]> )
"""
# The name and the value are two fields, as in Kubernetes, .NET and property lists.
_IN_NEXT_FIELD = rf"""(?ix)
    (?P<sign> ["']?,?\s{{1,40}}["']?value["']?\ ?[:=]\ ? | </key>\s{{0,40}}<string>(?=[^<\s]*+<) )
    (?: (?<=>)(?P<tagged>[^<]++) | {_VALUE} )
"""
_IN_CALL = rf"""(?x) (?P<sign> ["'],\ ? | \( ) (?=["']) {_VALUE}"""

_CODE = r"""(?x)
      [A-Za-z_$][\w.:>?-]*+ (?: [(\[] | <[A-Za-z]+[>,] )      # a call, an index or a generic type
    | [A-Za-z_$]+ (?: (?:\??\.|->|::) [A-Za-z_]\w* )+ !?$     # an attribute
    | [(\[]
"""
_IDENTIFIER = r"_*[a-z]+(?:_[a-z]+|[A-Z][a-z]+)+|[A-Z]+(?:_[A-Z]+)+|(?:[A-Z][a-z]+){2,}"
_PLAIN_WORD = r"[^\W\d]+(?:-[^\W\d]+)?[!?]?"
# These follow "password:" or "the password is" without being a password.
_ORDINARY_WORD = r"""(?ix)
      none|null|nil|undefined|true|false|yes|no|not|on|off|str|string|text|bytes|int|bool(?:ean)?
    | any|value|val|arg|data|input|pwd?|pass(?:word|wd)?|secret|token|key|new|await|required
    | optional|empty|blank|wrong|(?:in)?correct|(?:in)?valid|weak|strong|long|short|safe
    | (?:in)?secure|fine|ok(?:ay)?|good|bad|right|set|reset|unknown|hidden|stolen|lost|gone|same
    | different|here|there|below|above|private|simple|easy|hard|old|case-\w+|what|\w+(?:ed|ing)
"""
_TECHNICAL_TERM = r"(?i)(?:sha|md|aes|rsa|base|utf|argon|pbkdf|oauth|scram|wpa|v)[\w.-]*|\d+-\w+"
_NOT_A_VALUE = ("none", "null", "true", "false", "password", "secret")
_PROSE_AFTER_FLAG = ("flag", "option", "argument", "and", "for", "the", "with")
# A longer value that is no secret is not searched for further names, which keeps the time linear.
_LONGEST_SEARCHED_VALUE = 200

_PIN = r"""(?x)
    \b (?: PIN | CVV | CVC | [Mm]y\ pin | [Pp]in\ (?:code|number) ) (?:\ code|\ number)?
    (?: \ is | \ was | \ ?[:=] ) \ ? (\d{3,8}) \b
"""
_TABLE_CELL = r"""(?ix)
    \| \ *+ (?:password|passphrase|secret|token|api[\ _-]?key) \ *+
    \| \ *+ ( (?=[^\s|]{0,80}\d) [^\s|]{6,}+ ) \ *+ \|
"""

_PASSWORD, _SHORT_PASSWORD, _TOKEN, _VAGUE = "password", "short password", "token", "vague"


class _Name(NamedTuple):
    """A name as it is written, with the few characters before it."""

    word: str
    before: str
    kind: str


def _find_named_values(text: str) -> Spans:
    # Only İ changes its length in lower case, which would shift every place after it.
    lowered = text.replace("İ", "I").lower()
    searched_to = 0
    for found in regex(_NAME).finditer(lowered):
        name = _read_name(text, found) if found.start() >= searched_to else None
        if name is None:
            continue
        for form in _forms(name):
            match = regex(form).match(text, found.end())
            if match is None:
                continue
            start, end = _value_span(match)
            if _is_secret(name, form, match, text[start:end]):
                yield start, end
                searched_to = end
                break
            if match.end() - start > _LONGEST_SEARCHED_VALUE:
                searched_to = match.end()


def _read_name(text: str, found: re.Match[str]) -> _Name | None:
    """Return None if what comes before the word shows that it names no secret."""
    word = text[found.start(1) : found.end(1)]
    before = text[max(0, found.start() - 50) : found.start()]
    if regex(_PASSWORD_NAMES).fullmatch(found[1]):
        return _Name(word, before, _PASSWORD)
    if regex(_PASSWORD_ENDINGS).fullmatch(found[1]):
        if regex(_BEFORE_ENDING).search(before):
            return _Name(word, before, _PASSWORD)
        is_whole_word = not before[-1:].isalnum() and word != "PASS"
        return _Name(word, before, _SHORT_PASSWORD) if is_whole_word else None
    if regex(_TOKEN_NAMES).fullmatch(found[1]):
        return _Name(word, before, _TOKEN)
    if found[1] == "key" and regex(_BEFORE_SECRET_KEY).search(before[-12:]):
        return _Name(word, before, _TOKEN)
    if regex(_BEFORE_HARMLESS_KEY).search(before[-12:]):
        return None
    return _Name(word, before, _VAGUE)


def _forms(name: _Name) -> list[str]:
    forms = [_ASSIGNED, _SAID, _PROMPTED, _IN_NEXT_FIELD, _IN_CALL, _AFTER_SPACE]
    if "<" in name.before and regex(_BEFORE_TAG).search(name.before):
        forms.append(_IN_TAG)
    return forms


def _value_span(match: re.Match[str]) -> tuple[int, int]:
    """Return the place of the value, without the punctuation that follows an unquoted one."""
    start, end = match.span(match.lastgroup or 0)
    if match.lastgroup == "bare":
        end = start + len(match["bare"].rstrip(".,;)}"))
    return start, end


def _is_secret(name: _Name, form: str, match: re.Match[str], value: str) -> bool:
    if len(value) < 3 or is_placeholder(value):
        return False
    if name.kind == _VAGUE:
        return _is_generated_secret(name, value)
    if name.kind == _SHORT_PASSWORD:
        looks_like_one = _is_unmistakable(name, value) and not regex(_IDENTIFIER).match(value)
        return _is_generated_secret(name, value) or (form == _ASSIGNED and looks_like_one)
    if form in (_IN_CALL, _PROMPTED) or (form == _AFTER_SPACE and not _takes_a_value(name, match)):
        return _is_unmistakable(name, value)
    if match.lastgroup == "bare":
        return _is_bare_secret(name, match, value)
    return _is_quoted_secret(name, match, value)


def _takes_a_value(name: _Name, match: re.Match[str]) -> bool:
    """Say whether a space after the name leads to its value, as in a flag, SQL or `.netrc`."""
    if regex(_BEFORE_FLAG).search(name.before):
        return True
    if name.kind != _PASSWORD:
        return False
    if match.lastgroup != "bare":
        return name.word.isupper() or match["quote"] == "'"
    return bool(regex(r"(?:\bmachine\s+\S+\s+login\s+\S+\s+|\brequire)$").search(name.before))


def _is_unmistakable(name: _Name, value: str) -> bool:
    """Judge a value that merely stands beside a name, where most words are ordinary prose."""
    if name.kind == _TOKEN:
        return _is_generated_secret(name, value)
    if regex(_TECHNICAL_TERM).fullmatch(value) or regex(_CODE).match(value):
        return False
    is_letters_and_digits = has_digit(value) and regex(r"[A-Za-z]{2}").search(value)
    return bool(len(value) >= 6 and is_letters_and_digits and regex(r"[^ /:=]+").fullmatch(value))


def _is_generated_secret(name: _Name, value: str) -> bool:
    if not regex(r"[\w+/=.~-]{16,}").fullmatch(value) or not is_generated(value):
        return False
    # After a lone "key", a hash or a UUID is more likely the id of something.
    is_lone_key = name.word.lower() == "key" and not regex(r"[\w?&.-]$").search(name.before)
    return not (is_lone_key and regex(r"[\da-fA-F-]+").fullmatch(value))


def _is_quoted_secret(name: _Name, match: re.Match[str], value: str) -> bool:
    # In `input("Password: ")` the quote closes a string, and "Enter your password" is a label.
    if value[0] in " ,)":
        return False
    if name.word.lower() in value.lower() and not has_digit(value):
        return False
    return _may_be_any_word(name, match) or _looks_like_token(value)


def _is_bare_secret(name: _Name, match: re.Match[str], value: str) -> bool:
    sign = match["sign"]
    if sign != "=" and regex(_ORDINARY_WORD).fullmatch(value.rstrip("!?:")):
        return False
    is_shell_variable = sign == "=" and name.word.isupper()
    # PASSWORD=k9(x.Tq only looks like a call.
    if regex(_CODE).match(value) and not (is_shell_variable and has_digit(value)):
        return False
    if not is_shell_variable and _is_operator(sign) and regex(_IDENTIFIER).fullmatch(value):
        return False
    if _may_be_any_word(name, match):
        return not regex(_PLAIN_WORD).fullmatch(value) or _stands_alone(match, value)
    if is_shell_variable and len(value) >= 6 and not value.isdigit():
        return True
    return _looks_like_token(value)


def _may_be_any_word(name: _Name, match: re.Match[str]) -> bool:
    """Treat `secret: …` as a password, but not "the secret is patience"."""
    if name.word.lower() == "secret":
        return _is_operator(match["sign"]) or match["sign"].strip() in ("", ">")
    return name.kind == _PASSWORD


def _is_operator(sign: str) -> bool:
    return sign.strip() in ("=", ":", ":=", "?=", "=>")


def _looks_like_token(value: str) -> bool:
    shortest = 8 if has_digit(value) else 16
    return " " not in value and len(value) >= shortest


def _stands_alone(match: re.Match[str], word: str) -> bool:
    """Say whether a plain word is the whole value, and not an argument or the start of a phrase."""
    sign = match["sign"]
    end = match.start("bare") + len(word)
    after = match.string[end : end + 20]
    if sign == " " and word.lower() in _PROSE_AFTER_FLAG:
        return False
    if sign == "=" or sign.isspace():
        return word.lower() not in _NOT_A_VALUE and not after.startswith((",", ")"))
    if match.re.pattern == _SAID:
        # Only English has a list of ordinary words, so elsewhere a plain word is taken for prose.
        is_english = sign.split()[0].rstrip(":").lower() in ("is", "was")
        ends_clause = regex(r"[.,;!]|[ \t\r]*(?:\n|$)| (?:and|but|so|if)\b").match(after)
        return bool(is_english and ends_clause)
    return bool(regex(r"[ \t\r]*(?:\n|\\n|$|#)").match(after))


def _cues(*names: str) -> str:
    """Return the first letters of each name, which is enough to tell that a text has none."""
    return " ".join(dict.fromkeys(regex(r"(?:^|\|)(\w{1,4})").findall("|".join(names))))


RULES = [
    pattern_rule("PIN", "pin cvv cvc", _PIN),
    pattern_rule("password or token", "|", _TABLE_CELL),
    Rule(
        "password or token",
        _cues(_PASSWORD_NAMES, _TOKEN_NAMES, _PASSWORD_ENDINGS, _VAGUE_NAMES),
        _find_named_values,
    ),
]
