<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
          xsi:schemaLocation="http://maven.apache.org/ASSEMBLY/2.2.0 https://maven.apache.org/xsd/assembly-2.2.0.xsd">
  <id>archive</id>
  <formats>
    <format>tar.gz</format>
  </formats>

  <files>
    <file>
      <source>../serai</source>
      <outputDirectory>bin</outputDirectory>
      <fileMode>0755</fileMode>
    </file>
  </files>

  <!-- Modes are fixed, so that the builder's umask cannot lock out the user who runs it. -->
  <fileSets>
    <fileSet>
      <directory>../quarkus-app/target/quarkus-app</directory>
      <outputDirectory>libexec</outputDirectory>
      <fileMode>0644</fileMode>
      <directoryMode>0755</directoryMode>
    </fileSet>
    <fileSet>
      <directory>..</directory>
      <outputDirectory>.</outputDirectory>
      <fileMode>0644</fileMode>
      <directoryMode>0755</directoryMode>
      <!-- Not all of the example's folder: running it leaves data there. -->
      <includes>
        <include>LICENSE</include>
        <include>README.md</include>
        <include>CHANGELOG.md</include>
        <include>docs/**</include>
        <include>monitoring/alerts.yaml</include>
        <include>examples/orders/README.md</include>
        <include>examples/orders/*.yaml</include>
        <include>examples/orders/inbox/sample.jsonl</include>
      </includes>
    </fileSet>
  </fileSets>
</assembly>
