<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>whetstone</groupId>
    <artifactId>whetstone-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>whetstone-verify</artifactId>
  <description>Scoring a response</description>

  <dependencies>
    <dependency>
      <groupId>whetstone</groupId>
      <artifactId>whetstone-core</artifactId>
      <version>${project.version}</version>
    </dependency>
    <!-- Of its own dependencies, detection needs only Guava and SLF4J, which Spark brings. -->
    <dependency>
      <groupId>com.optimaize.languagedetector</groupId>
      <artifactId>language-detector</artifactId>
      <version>0.6</version>
      <exclusions>
        <exclusion>
          <groupId>net.arnx</groupId>
          <artifactId>jsonic</artifactId>
        </exclusion>
        <exclusion>
          <groupId>com.intellij</groupId>
          <artifactId>annotations</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <!-- These tests share nothing, and many of them only wait for a sandbox. -->
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <properties>
            <configurationParameters>
              junit.jupiter.execution.parallel.enabled = true
              junit.jupiter.execution.parallel.mode.classes.default = concurrent
            </configurationParameters>
          </properties>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
