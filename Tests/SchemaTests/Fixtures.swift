import Foundation
import OpenCoreDataFoundation
import Testing

@testable import OpenCoreDataSchema

/// A model file whose body starts on line 3.
func modelXML(_ body: String) -> String {
    "<?xml version=\"1.0\" encoding=\"UTF-8\" standalone=\"yes\"?>\n<model>\n\(body)\n</model>\n"
}

func readModel(_ data: Data) throws -> ModelDefinition {
    try FormatError.reporting("The model") { try ModelXMLReader.read(XMLTree(data)) }
}

func readModel(_ body: String) throws -> ModelDefinition { try readModel(Data(modelXML(body).utf8)) }

/// The message of the error that `body` has to throw.
func failure(sourceLocation: SourceLocation = #_sourceLocation, of body: () throws -> Any) throws -> String {
    let error = try #require(throws: (any Error).self, sourceLocation: sourceLocation) { _ = try body() } as NSError
    #expect(error.domain == NSCocoaErrorDomain, sourceLocation: sourceLocation)
    return error.localizedDescription
}

extension PropertyDefinition {
    static func attribute(
        _ name: String, _ type: AttributeType = .string, isOptional: Bool = true,
        edit: (inout AttributeDefinition) -> Void = { _ in }
    ) -> PropertyDefinition {
        var attribute = AttributeDefinition(type: type)
        edit(&attribute)
        return PropertyDefinition(name: name, kind: .attribute(attribute), isOptional: isOptional)
    }

    static func link(_ name: String, to destination: String, inverse: String? = nil, maxCount: Int = 1)
        -> PropertyDefinition
    {
        PropertyDefinition(
            name: name, kind: .relationship(.init(destination: destination, inverse: inverse, maxCount: maxCount)))
    }

    var attribute: AttributeDefinition? {
        if case .attribute(let attribute) = kind { attribute } else { nil }
    }
}

/// A model that uses every element of the format.
let libraryXML: String = #"""
    <entity name="Work" representedClassName=".Work" isAbstract="YES" codeGenerationType="category" elementID="Opus" versionHashModifier="2">
        <attribute name="title" attributeType="String" defaultValueString="Ünïcode &amp; &lt;more&gt; 📚" minValueString="1" regularExpressionString="\S.*" indexed="YES" spotlightIndexingEnabled="YES" elementID="caption"/>
        <attribute name="price" optional="YES" attributeType="Decimal" defaultValueString="-12.50" preserveAfterDeletion="YES" allowsCloudEncryption="YES"/>
        <relationship name="authors" toMany="YES" ordered="YES" minCount="1" maxCount="9" deletionRule="No Action" destinationEntity="Author" inverseName="works"/>
        <fetchIndex name="byTitle" partialIndexPredicate="price &gt; 0">
            <fetchIndexElement property="title" type="Binary" order="descending"/>
            <fetchIndexElement expression="lowercase:(title)" type="RTree" order="ascending"/>
        </fetchIndex>
        <uniquenessConstraints><uniquenessConstraint><constraint value="title"/><constraint value="price"/></uniquenessConstraint></uniquenessConstraints>
        <userInfo><entry key="note" value="a&#10;b"/><entry key="blank" value=""/></userInfo>
    </entity>
    <entity name="Book" parentEntity="Work">
        <attribute name="cover" optional="YES" attributeType="Transformable" valueTransformerName="Cover" customClassName="Image" allowsExternalBinaryDataStorage="YES" versionHashModifier="v2"/>
        <attribute name="shelf" optional="YES" attributeType="Composite" composite="Place"/>
        <attribute name="scratch" optional="YES" transient="YES"/>
    </entity>
    <entity name="Author">
        <attribute name="workCount" attributeType="Integer 64" derived="YES" derivationExpression="works.@count" usesScalarValueType="YES"/>
        <relationship name="works" optional="YES" toMany="YES" deletionRule="Cascade" destinationEntity="Work" inverseName="authors"/>
        <fetchedProperty name="cheap" optional="YES"><fetchRequest name="fetchedPropertyFetchRequest" entity="Book" predicateString="price &lt; 5"/></fetchedProperty>
        <compoundIndexes><compoundIndex><index value="workCount"/></compoundIndex></compoundIndexes>
    </entity>
    <composite name="Place"><attribute name="row" attributeType="Integer 16"/><attribute name="spot" attributeType="Composite" composite="Point"/></composite>
    <composite name="Point"><attribute name="x" attributeType="Double"/></composite>
    <configuration name="Local"><memberEntity name="Book"/><memberEntity name="Work"/></configuration>
    <fetchRequest name="titled" entity="Book" predicateString="title == $TITLE" resultType="2" fetchLimit="5" fetchBatchSize="2" returnDistinctResults="YES"/>
    <elements><element name="Book" positionX="0"/></elements>
    """#
