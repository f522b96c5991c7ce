name: Misdiagnosis
description: flakerad named the wrong cause, or missed one that you know.
labels: [misdiagnosis]
body:
  - type: markdown
    attributes:
      value: The output holds test names, file paths and failure messages. Remove anything private before you paste it.
  - type: textarea
    id: test
    attributes:
      label: The test
      description: The test, its hooks and the code that it calls, with any test that flakerad named as a culprit.
      render: js
    validations:
      required: true
  - type: textarea
    id: output
    attributes:
      label: The JSON output
      description: All that `npx flakerad watch "<test>" --json` prints on standard output.
      render: json
    validations:
      required: true
  - type: textarea
    id: cause
    attributes:
      label: The real cause
      description: What makes the test fail, and how you know. If you ran the replay command, say what it did.
    validations:
      required: true
  - type: textarea
    id: setup
    attributes:
      label: Command and versions
      description: The command that you ran, your operating system, and the versions of flakerad, Node and the runner.
    validations:
      required: true
