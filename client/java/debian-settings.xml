<?xml version="1.0" encoding="UTF-8"?>
<!-- With `mvn -s` and this file, Maven takes everything from Debian's packages. -->
<settings xmlns="http://maven.apache.org/SETTINGS/1.0.0">
  <mirrors>
    <mirror>
      <id>debian</id>
      <mirrorOf>*</mirrorOf>
      <url>file:///usr/share/maven-repo</url>
    </mirror>
  </mirrors>
</settings>
