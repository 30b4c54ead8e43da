/* Masking credentials.  */
#include "lib/format/secrets.h"

#include "testsuite/unit/unit.h"

static void assert_masked(const char *key, const char *text, const char *expected)
{
    char *once = secrets_mask(key, text);
    char *twice = secrets_mask(key, once);

    assert_string_equal(once, expected);
    assert_string_equal(twice, expected);
    free(once);
    free(twice);
}

static void credentials_are_masked(void **state)
{
    static const char *const cases[][2] = {
        {"a --password=pw1 -v", "a --password=*** -v"},
        {"a --db-password pw1 -v", "a --db-password *** -v"},
        {"a --password 'it'\\''s mine' -v", "a --password '***' -v"},
        {"a '--password=two words' -v", "a '--password=***' -v"},
        {"a --API_KEY k --authToken=t --pass x", "a --API_KEY *** --authToken=*** --pass ***"},
        {"env PGPASSWORD=pw1 GITHUB_TOKEN=t psql", "env PGPASSWORD=*** GITHUB_TOKEN=*** psql"},
        {"java -Djavax.net.ssl.keyStorePassword=pw1 A",
         "java -Djavax.net.ssl.keyStorePassword=*** A"},
        {"redis-server --requirepass pw1 --port 1", "redis-server --requirepass *** --port 1"},
        {"a postgresql://u:pw1@db/x redis://:pw1@h", "a postgresql://u:***@db/x redis://:***@h"},
        {"a --url=amqp://u:p@s/s@h:1/x", "a --url=amqp://u:***@h:1/x"},
        {"a smtp://me@a.org:pw1@h", "a smtp://me@a.org:***@h"},
        {"a 'u:pw1@tcp(h:1)/x'", "a 'u:***@tcp(h:1)/x'"},
        {"git clone https://t0ken@host/r", "git clone https://***@host/r"},
        {"a 'http://h/?access_token=t&n=1&password=p'",
         "a 'http://h/?access_token=***&n=1&password=***'"},
        {"a 'Server=h;Uid=u;Pwd=pw1'", "a 'Server=h;Uid=u;Pwd=***'"},
        {"psql 'host=h password=pw1 dbname=x'", "psql 'host=h password=*** dbname=x'"},
        {"psql \"host=h password = 'a b' port=1\"", "psql \"host=h password = '***' port=1\""},
        {"curl -H 'Authorization: Bearer t' h", "curl -H 'Authorization: Bearer ***' h"},
        {"a -H X-Api-Key:k h", "a -H X-Api-Key:*** h"},
        {"a '{\"token\": \"t\" }'", "a '{\"token\": \"***\" }'"},
        {"sh -c 'PGPASSWORD=pw1 a --secret \"b c\" -v'",
         "sh -c 'PGPASSWORD=*** a --secret \"***\" -v'"},
        {"/usr/bin/mysql -u me -ppw1 x", "/usr/bin/mysql -u me -p*** x"},
        {"timeout 1 redis-cli -p 1 -a pw1 ping", "timeout 1 redis-cli -p 1 -a *** ping"},
        {"curl -u me:pw1 --proxy-user=me:pw1 h", "curl -u me:*** --proxy-user=me:*** h"},
        {"openssl enc -pass pass:pw1", "openssl enc -pass ***"},
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_masked("command", cases[i][0], cases[i][1]);
}

static void other_text_stays(void **state)
{
    static const char *const cases[] = {
        "",
        "x264 --pass 2 --bypass cache --max-tokens 4096 --auth=none",
        "psql --no-password x -p 5432 --password-file=/f --password --host h",
        "sort --key=2 -u a:b",
        "mysql -p x",
        "a http://h:8080/@me ssh://git@h:22/r http://[::1]:80/a@b me@h:dir",
        "a --only Token::parse --only Password::check",
        "the user's password is wrong \\",
        "first pass: parsing",
    };

    (void)state;
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_masked("command", cases[i], cases[i]);
    assert_masked("directory", "/jobs/token=abc/src", "/jobs/token=abc/src");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(credentials_are_masked),
        cmocka_unit_test(other_text_stays),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
