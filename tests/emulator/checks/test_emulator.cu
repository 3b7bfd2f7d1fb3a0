// Each scenario must pass as it should be written, and be caught when it makes its mistake. It
// runs in a child process, since the emulator ends the process on a fault.
#include <csetjmp>
#include <cstdarg>
#include <string>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/emulator/checks/harness.hpp"

extern "C" {
#include <cmocka.h>
}

namespace {

struct Outcome {
    int status;
    std::string errors;
};

Outcome run_apart(const Scenario &scenario, bool mistaken) {
    int ends[2];
    assert_int_equal(pipe(ends), 0);
    fflush(nullptr);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        dup2(ends[1], STDERR_FILENO);
        bool right = scenario.run(mistaken);
        fputs(right ? "" : wrong_result, stderr);
        _exit(!right);
    }
    close(ends[1]);
    Outcome outcome{};
    char text[4096];
    for (ssize_t count; (count = read(ends[0], text, sizeof text)) > 0;)
        outcome.errors.append(text, count);
    close(ends[0]);
    assert_int_equal(waitpid(child, &outcome.status, 0), child);
    return outcome;
}

void catches_only_the_mistake(void **state) {
    const Scenario &scenario = *static_cast<const Scenario *>(*state);
    Outcome sound = run_apart(scenario, false), mistaken = run_apart(scenario, true);
    if (sound.status != 0)
        fail_msg("the sound version failed: %s", sound.errors.c_str());
    if (mistaken.status == 0 || mistaken.errors.find(scenario.report) == std::string::npos)
        fail_msg("expected \"%s\", got \"%s\"", scenario.report, mistaken.errors.c_str());
}

} // namespace

int main() {
    setenv("LYRE_EMULATOR_CARD", "sm_90", 1);
    std::vector<CMUnitTest> tests;
    for (const auto *scenarios : {&kernel_scenarios, &hopper_scenarios, &runtime_scenarios})
        for (const Scenario &scenario : *scenarios)
            tests.push_back({scenario.mistake, catches_only_the_mistake, nullptr, nullptr,
                             const_cast<Scenario *>(&scenario)});
    return _cmocka_run_group_tests("emulator", tests.data(), tests.size(), nullptr, nullptr);
}
