"""Everyday shapes of secrets, and the harmless text that looks most like them."""

from base64 import b64encode

import pytest

from memnotes.text.cleaning import Cleaner
from memnotes.text.redact import Redactor

PASSWORD = "Tr0ub4dor3x"
TOKEN = "q7Lm2Xv9Rt4Kp8Wz3Nc6Hb1Jd5Fg0Ys7Ue2A"
HEX = "3f9a1c7e5b2d48609e1f7a3c5d8b2e64"

AROUND_A_PASSWORD = r"""
docker login -u mira -p § registry.example.org
docker login registry.example.org \⏎  -u mira \⏎  -p '§'
az login --service-principal -u app -p § --tenant t
echo § | docker login -u mira --password-stdin
echo "§" | sudo -S systemctl restart nginx
printf '%s' '§' | gh auth login --with-token
gh secret set DEPLOY --body "§"
redis-cli -h cache -a § ping
redis-cli AUTH §
fly secrets set MAILER=§
kubectl create secret generic db --from-literal=main=§
I set the password to §
mongosh -u mira -p § tides
mariadb -umira -p§
mysqldump -u root -p'§' tides
sqlcmd -S db -U sa -P §
sqlplus mira/§@tides
ldapsearch -x -D cn=admin -w § -b dc=example
sshpass -p § ssh -p 22 host
smbclient //nas/share -U mira%§
curl -H 'Accept: a; q=1' \⏎  -su mira:§ https://example.org
http -a mira:§ example.org
htpasswd -bc users mira §
htpasswd -nb mira §
unzip -P § backup.zip
7z a -p§ backup.7z notes
openssl pkcs12 -export -passout pass:§ -out a.p12
keytool -list -storepass § -keystore a.jks
ssh-keygen -t ed25519 -N '§' -f id
ConvertTo-SecureString "§" -AsPlainText -Force
kubectl create secret generic db --from-literal=password=§
PGPASSWORD=§ psql -h db
SSHPASS=§ sshpass -e ssh host
ENV DB_PASSWORD §
<password>§</password>
<wsse:Password Type="text">§</wsse:Password>
<db.password><![CDATA[§]]></db.password>
<add key="SmtpPassword" value="§" />
<key>Password</key>⏎<string>§</string>
- name: DB_PASSWORD⏎  value: §
{"name": "DB_PASSWORD", "value": "§"}
password: |⏎  §⏎port: 1
define('DB_PASSWORD', '§');
source.setPassword("§");
requests.get(url, auth=("mira", "§"))
CREATE ROLE mira WITH LOGIN PASSWORD '§';
alter user mira with password '§';
CREATE USER 'mira'@'%' IDENTIFIED WITH mysql_native_password BY '§';
CREATE USER mira IDENTIFIED BY §;
Server=db;User Id=sa;Password=§;Encrypt=true
mira:§@tcp(db:3306)/tides
db.example.org:5432:tides:mira:§
machine example.org login mira password §
requirepass §
jdbc:oracle:thin:mira/§@db:1521
net user mira § /add
net use Z: //nas/share /user:mira §
wpa_passphrase Home §
psk="§"
rabbitmqctl add_user mira §
lftp -u mira,§ example.org
smtp.login("mira@example.org", "§")
new NetworkCredential("mira", "§")
[sudo] password for mira: §
user: mira, pass: §
the wifi password § works upstairs
пароль: §
Мой пароль от почты — §
Mi contraseña es §.
mot de passe : §
Das Passwort lautet §
senha=§
密码：§，请保存
我的密码是§。
パスワード: §
비밀번호: §
İİİ şifre: §
"""
AROUND_A_TOKEN = r"""
AZURE_OPENAI_KEY=§
export MAPS_KEY="§"
{"subscriptionKey": "§"}
Ocp-Apim-Subscription-Key: §
https://example.org/v1?key=§&q=tides
{"auths": {"example.org": {"auth": "§"}}}
//example.org/:_authToken=§
[![coverage](https://example.org/badge.svg?token=§)](https://example.org)
client-key-data: §
AZURE_DEVOPS_PAT=§
aws configure set aws_secret_access_key §
os.Setenv("DEPLOY_TOKEN", "§")
use the token § for staging
<apiKey>§</apiKey>
Authorization: §
Authorization: ApiKey §
https://§:x-oauth-basic@example.org/a.git
https://example.org/a?X-Amz-Signature=§
https://hooks.slack.com/workflows/§
токен: §
wandb login §
"""
COLOURED = [
    "\x1b[32m§\x1b[0m",
    "Using\x1b[1;31m§\x1b[0m",
    r'"\u001b[32m§\u001b[0m"',
    r"\033[01;31m§\033[m",
    "[32m§[0m",
]
HARMLESS = r"""
docker login -u mira --password-stdin && docker run -p 8080:80 web
docker run --name mysql -p3306:3306 mysql
mysql -u root -p tides
mkdir -p build && zip -r build.zip build
echo "$TOKEN" | docker login -u mira --password-stdin
ssh-keygen -t ed25519 -N "" -f id
redis-cli -a "$REDIS_PASSWORD" ping
SORT_KEY=created_at CACHE_KEY=3f9a1c7e5b2d48609e1f7a3c5d8b2e64
key: 3f9a1c7e5b2d48609e1f7a3c5d8b2e64
PUBLIC_KEY=q7Lm2Xv9Rt4Kp8Wz3Nc6Hb1Jd5Fg0Ys7Ue2A
metadataKey = "TestCheckpointStoreWritesSession2Times"
Test_ResumeFromCheckpointWithMultipleSessions2Branches
test_ResumeFromCheckpointWithMultipleSessions2Branches passes
toolu_01PU4UVwSzn4N9oF7G8Kk7t8 and backup_3f9a1c7e5b2d48609e1f7a3c5d8b2e64
Usage: login <user> <password> [options] <host>
<password>${env.DB_PASSWORD}</password>
fields = ["username", "password", "email"]
We store the password argon2id hashed, and the password 12-character rule stays.
The password "field" is hidden.
- name: DB_PASSWORD⏎  valueFrom:⏎    secretKeyRef:
--- PASS: TestLogin2 (0.01s)
All tests pass: 120x faster. Bypass=true
The suspect was identified by witnesses.
if owner_password is None:
pass: testLogin2, pass=120ms
[sudo] password for mira: Sorry, try again.
docker login registry2internalmirrorforbuilds.example.org
net user mira /domain
org.example.CheckpointStoreSessionWriter2.writesCommittedCheckpointsToDisk
3f9a1c7e5b2d48609e1f7a3c.3f9a1c7e5b2d48609e1f7a3c5d8b2e64.js
ca: LS0tLS1CRUdJTiBDRVJUSUZJQ0FURS0tLS0tCk1JSUM1ekNDQWMrZ0F3SUJBZ0lCQURBTkJn
La contraseña es incorrecta. Das Passwort ist falsch.
Мой пароль слишком короткий.
密码是什么？
"""


def lines(block):
    return [line.replace("⏎", "\n") for line in block.strip().split("\n")]


def check_removed(frame, secret):
    redactor = Redactor()
    cleaned = redactor.clean(frame.replace("§", secret))
    assert cleaned == frame.replace("§", "[redacted]")
    assert redactor.clean(cleaned) == cleaned
    assert redactor.count == 1


@pytest.mark.parametrize("frame", lines(AROUND_A_PASSWORD))
def test_a_password_is_known_by_its_setting(frame):
    check_removed(frame, PASSWORD)


@pytest.mark.parametrize("secret", [TOKEN, HEX])
@pytest.mark.parametrize("frame", lines(AROUND_A_TOKEN))
def test_a_token_is_known_by_its_setting(frame, secret):
    check_removed(frame, secret)


# They are joined here, so that no scanner takes this file for a leak.
@pytest.mark.parametrize(
    "parts",
    [
        ("glptt", "-", HEX),
        ("sntryu", "_", HEX, HEX),
        ("lsv2", "_pt_", HEX, "_0a1b2c3d4e"),
        ("PMAK", "-", HEX[:24], "-", HEX),
        ("ATATT", "3", TOKEN, "-_", TOKEN),
        ("dp", ".st.dev.", TOKEN, "abcd"),
        ("abc8", "Q~", TOKEN[:34]),
        (HEX, "-", "us12"),
        (TOKEN[:14], ".atlas", "v1.", TOKEN, TOKEN),
        ("$2b", "$12$", TOKEN, "./", TOKEN[:15]),
        ("unheardof", "_live_", TOKEN),
        ("pcsk", "_Ab3dEf_", TOKEN),
        ("M", TOKEN[:24], ".Gh3k_d.", TOKEN),
        ("pat", TOKEN[:14], ".", HEX, HEX),
        ("AB", "SK", TOKEN * 3, "=="),
        ("S", "K", HEX),
        ("GR", "1348941", TOKEN[:20]),
        ("A3", "-AB3DEF", "-GH2JKL4MNPQ", "-RS5TU" * 3),
        (b64encode(b"-----BEGIN OPENSSH PRIVATE" + b" KEY-----\n").decode(), TOKEN),
    ],
)
def test_a_key_is_known_by_itself(parts):
    check_removed("Try § now.", "".join(parts))


def test_cookies_and_putty_keys_are_removed():
    check_removed("curl -H 'Cookie: §' example.org", f"sid={HEX}; theme=dark")
    check_removed("Private-Lines: 2\n§\nPrivate-MAC: 00", f"{TOKEN}\nAb3d==")


def test_an_aws_secret_is_known_by_the_id_before_it():
    row = f"mira,{'AK' + 'IA'}{TOKEN[:16].upper()},{TOKEN}/b+c,console"
    assert Redactor().clean(row) == "mira,[redacted],[redacted],console"


@pytest.mark.parametrize("frame", COLOURED)
def test_a_colour_code_does_not_hide_a_key(frame):
    check_removed(frame, "gh" + f"p_{TOKEN}")


def test_a_colour_code_may_stand_inside_a_secret_or_after_its_name():
    check_removed("\x1b[1mpassword\x1b[0m=\x1b[32m§\x1b[0m next", PASSWORD)
    check_removed("a.env:\x1b[31m\x1b[K§ next", "gh" + f"p_\x1b[m\x1b[K{TOKEN}")


@pytest.mark.parametrize("text", lines(HARMLESS))
def test_harmless_text_of_a_similar_shape_stays(text):
    assert Redactor().clean(text) == text


def test_a_password_from_a_command_is_removed_where_it_is_echoed():
    texts = [f"docker login -u mira -p {PASSWORD}", f"I logged in with {PASSWORD}."]
    assert list(Cleaner().in_turn(texts))[1] == "I logged in with [redacted]."
