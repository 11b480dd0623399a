- insert:
    - id: git-chapters
      name: "./plugin/index.js"
      config:
        program: "git-chapters"
