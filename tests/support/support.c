#include "tests/support/support.h"

#include <string.h>
#include <unistd.h>

static lyre_path root;
static pid_t root_owner;

static void remove_root(void) {
    lyre_error error;
    /* A forked child leaves the folders to its parent. */
    if (getpid() == root_owner && !lyre_remove_tree(root.text, &error))
        print_error("%s\n", error.message);
}

lyre_path test_folder(void) {
    if (!root.text[0]) {
        const char *temporary = lyre_environment("TMPDIR");
        root = test_path(temporary ? temporary : P_tmpdir, "lyre-test-XXXXXX");
        assert_non_null(mkdtemp(root.text));
        root_owner = getpid();
        atexit(remove_root);
    }
    lyre_path folder = test_path(root.text, "XXXXXX");
    assert_non_null(mkdtemp(folder.text));
    return folder;
}

lyre_path test_path(const char *folder, const char *name) {
    lyre_path path;
    lyre_error error;
    assert_ok(lyre_path_join(&path, folder, name, &error), error);
    return path;
}

lyre_path test_write(const char *folder, const char *name, const char *text) {
    lyre_path path = test_path(folder, name);
    lyre_error error;
    assert_ok(lyre_make_parent(path.text, &error), error);
    assert_ok(lyre_write_file(path.text, text, strlen(text), &error), error);
    return path;
}

lyre_bytes test_read(const char *folder, const char *name) {
    lyre_bytes contents = {0};
    lyre_error error;
    assert_ok(lyre_read_file(test_path(folder, name).text, SIZE_MAX, &contents, &error), error);
    return contents;
}

void test_check_ok(bool ok, const lyre_error *error, const char *file, int line) {
    if (ok)
        return;
    print_error("failed: %s\n", error->message);
    _fail(file, line);
}

void test_check_fails(bool ok, const lyre_error *error, const char *words, const char *file,
                      int line) {
    if (!ok && strstr(error->message, words))
        return;
    print_error("expected a failure with \"%s\", but got: %s\n", words,
                ok ? "success" : error->message);
    _fail(file, line);
}
