#include "tests/support/support.h"

#include "core/json.h"

static lyre_error error;

static json_t *read_text(const char *text) {
    lyre_path folder = test_folder();
    test_write(folder.text, "a.json", text);
    return lyre_json_read(folder.text, "a.json", &error);
}

static void a_byte_order_mark_and_a_huge_integer_are_read(void **state) {
    (void)state;
    json_t *json = read_text("\xEF\xBB\xBF{\"limit\": 1000000000000000019884624838656}\r\n");
    assert_ok(json, error);
    assert_true(json_number_value(json_object_get(json, "limit")) == 1e30);
    json_decref(json);
}

static void faults_are_named(void **state) {
    (void)state;
    assert_fails(read_text("{\n\"a\": 1,\n}"), error, "a.json, line 3");
    assert_fails(read_text(""), error, "not valid JSON");
    assert_fails(read_text("[1]"), error, "must hold a JSON object");
    assert_fails(read_text("version https://git-lfs.github.com/spec/v1\n"), error, "git lfs pull");
    assert_fails(lyre_json_write(test_folder().text, "b.json", NULL, &error), error, "b.json");
}

static void rules_match_whole_values(void **state) {
    (void)state;
    json_t *json = read_text("{\"a\": {\"size\": 10}, \"kind\": \"y\", \"none\": null}");
    const lyre_json_rule met[] = {{"kind", "\"x\" or \"y\""}, {"none", "1"}, {"b.c", "1"}, {0}};
    assert_ok(lyre_json_require(json, met, "folder", "a.json", &error), error);
    const lyre_json_rule broken[] = {{"a.size", "100"}, {0}};
    assert_fails(lyre_json_require(json, broken, "folder", "a.json", &error), error,
                 "folder/a.json: a.size is 10, but Lyre implements only 100");
    json_decref(json);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_byte_order_mark_and_a_huge_integer_are_read),
        cmocka_unit_test(faults_are_named),
        cmocka_unit_test(rules_match_whole_values),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
