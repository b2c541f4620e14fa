from tests.support.pages import REPOSITORY, code_blocks


def test_the_manual_shows_what_its_example_prints(billing):
    blocks = code_blocks(REPOSITORY / "docs" / "coverage.md")
    billing.write(test_billing=blocks[0][1])
    for option in ("--agenttrace-cov", "--agenttrace-mutate"):
        command = f"$ pytest {option}\n"
        [shown] = [code.removeprefix(command) for _, code in blocks if code.startswith(command)]

        assert shown in billing.run(option).stdout.str()
