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

  <artifactId>whetstone-report</artifactId>
  <description>Reading a finished run: its folder, report and explanations</description>

  <dependencies>
    <dependency>
      <groupId>whetstone</groupId>
      <artifactId>whetstone-curation</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>whetstone</groupId>
      <artifactId>whetstone-verify</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>whetstone</groupId>
      <artifactId>whetstone-sampling</artifactId>
      <version>${project.version}</version>
    </dependency>
    <dependency>
      <groupId>org.webjars.npm</groupId>
      <artifactId>echarts</artifactId>
      <version>5.3.1</version>
      <exclusions>
        <exclusion><groupId>*</groupId><artifactId>*</artifactId></exclusion>
      </exclusions>
    </dependency>
  </dependencies>
</project>
